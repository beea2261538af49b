package rig

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Raft traffic is encrypted, so a proxy asks the kernel who is calling.

// socketTable has the inode of each TCP socket, by its local and remote port.
type socketTable map[[2]string]string

func readSocketTable() socketTable {
	table := socketTable{}
	text, _ := os.ReadFile("/proc/net/tcp") // if it is missing nothing is cut, and the tests of partitions fail
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 9 && fields[9] != "0" {
			_, local, _ := strings.Cut(fields[1], ":")
			_, remote, _ := strings.Cut(fields[2], ":")
			table[[2]string{local, remote}] = fields[9]
		}
	}
	return table
}

// otherEnd names the socket that made an accepted connection, as a process's list of files does.
func (t socketTable) otherEnd(accepted net.Conn) string {
	port := func(address net.Addr) string { return fmt.Sprintf("%04X", address.(*net.TCPAddr).Port) }
	return "socket:[" + t[[2]string{port(accepted.RemoteAddr()), port(accepted.LocalAddr())}] + "]"
}

func ownsSocket(pid int, socket string) bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // the pattern is valid
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		target, _ := os.Readlink(descriptor) // it may have been closed since
		return target == socket
	})
}
