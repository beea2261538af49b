package system

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// DescribeMachine names the hardware. It refuses a dir on which fsync would cost nothing.
func DescribeMachine(dir string) (string, error) {
	var volume unix.Statfs_t
	if err := unix.Statfs(dir, &volume); err != nil {
		return "", fmt.Errorf("%s: %w", dir, err)
	}
	if volume.Type == unix.TMPFS_MAGIC {
		return "", fmt.Errorf("%s is held in memory, where no write is durable: give a folder on a disk with --dir", dir)
	}
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", err
	}
	processors, err := proc.CPUInfo()
	if err != nil {
		return "", err
	}
	var kernel unix.Utsname
	if err := unix.Uname(&kernel); err != nil {
		return "", err
	}
	fsync, err := TimeSync(dir)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d cores of %s, %s of memory, fsync in %v, Linux %s, %s", runtime.NumCPU(), processors[0].ModelName,
		humanize.IBytes(totalMemory()), fsync, unix.ByteSliceToString(kernel.Release[:]), runtime.Version()), nil
}

func totalMemory() uint64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad pointer
	return info.Totalram * uint64(info.Unit)
}

// Peer is an installed program that Freshet is compared with.
type Peer struct {
	Path    string
	Version string // with the program's name
}

// findPeer runs a program that prints its version on the first line.
func findPeer(ctx context.Context, howToInstall, program string, args ...string) (Peer, error) {
	command := exec.CommandContext(ctx, program, args...)
	output, err := command.Output()
	if err != nil {
		return Peer{}, fmt.Errorf("%s (%w)", howToInstall, err)
	}
	version, _, _ := strings.Cut(string(output), "\n")
	return Peer{Path: command.Path, Version: version}, nil
}
