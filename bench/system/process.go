package system

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/freshetdb/freshet/bench/measure"
)

// server is a peer's process. It has its own process group, so that Ctrl-C reaches the benchmark alone.
type server struct {
	command *exec.Cmd
	logPath string
	exited  chan struct{}
}

func startServer(command *exec.Cmd, logPath string, user *syscall.Credential) (*server, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stdout, command.Stderr, command.Dir = log, log, filepath.Dir(logPath)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGQUIT, Credential: user}
	if err := command.Start(); err != nil {
		return nil, err
	}
	s := &server{command: command, logPath: logPath, exited: make(chan struct{})}
	go func() {
		_ = command.Wait() // its log tells why
		close(s.exited)
	}()
	return s, nil
}

func (s *server) pid() int { return s.command.Process.Pid }

// await returns once probe succeeds.
func (s *server) await(ctx context.Context, probe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		err := probe(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-s.exited:
		case <-ctx.Done():
		}
		log, _ := os.ReadFile(s.logPath)
		return fmt.Errorf("%s did not start: %w\n%s", s.command.Path, err, log)
	}
}

func (s *server) end(signal syscall.Signal) {
	_ = s.command.Process.Signal(signal) // fails only if it has exited
	<-s.exited
}

func freeAddresses(count int) ([]string, error) {
	var addresses []string
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

// cpuOf returns the processor time of some processes and of their children, running or ended.
func cpuOf(pids ...int) time.Duration {
	const tick = 10 * time.Millisecond
	var sum time.Duration
	all, _ := procfs.AllProcs() // DescribeMachine has shown that /proc can be read
	for _, process := range all {
		stat, err := process.Stat()
		if err == nil && (slices.Contains(pids, stat.PID) || slices.Contains(pids, stat.PPID)) {
			sum += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
		}
	}
	return sum
}

// quiesce waits until a system leaves the processor alone, and then until the kernel has written its files.
func quiesce(ctx context.Context, system measure.System, dir string) error {
	const window, patience = 100 * time.Millisecond, 2 * time.Minute
	for start := time.Now(); ; {
		before := system.CPU()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(window):
		}
		if !measure.Busy(system.CPU()-before, window) {
			return SyncFiles(dir)
		}
		if time.Since(start) > patience {
			return fmt.Errorf("still busy %v after its last request", patience)
		}
	}
}
