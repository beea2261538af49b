package feed

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

const orders = "/dbs/shop/colls/orders"

func startShop(t *testing.T) *suite.Node {
	t.Helper()
	node := suite.Start(t, binary)
	node.CreateContainer("shop", `{"id":"orders"}`)
	return node
}

// load adds the documents with these numbers, which are their seqs if nothing else is written.
func load(node *suite.Node, first, last int) {
	var lines strings.Builder
	for i := first; i <= last; i++ {
		fmt.Fprintf(&lines, `{"id":"%d"}`+"\n", i)
	}
	node.Send(http.MethodPost, orders+"/import", lines.String())
}

func parse(t *testing.T, output string) (changes []wire.FeedChange) {
	t.Helper()
	for line := range strings.Lines(output) {
		var change wire.FeedChange
		expect.NoError(t, json.Unmarshal([]byte(line), &change))
		changes = append(changes, change)
	}
	return changes
}

// wantOnce fails unless the output has exactly these seqs, in any order.
func wantOnce(t *testing.T, output string, first, last uint64) {
	t.Helper()
	var seqs []uint64
	for _, change := range parse(t, output) {
		seqs = append(seqs, change.Seq)
	}
	slices.Sort(seqs)
	count := uint64(len(seqs))
	if count != last+1-first || uint64(len(slices.Compact(seqs))) != count || count > 0 && (seqs[0] != first || seqs[count-1] != last) {
		t.Fatalf("got %d lines, want %d to %d once each:\n%.2000s", count, first, last, output)
	}
}

// reader is a running `freshet feed`, whose output is read only on request.
type reader struct {
	t       *testing.T
	command *exec.Cmd
	pipe    *os.File
	output  *bufio.Reader
}

func startReader(t *testing.T, node *suite.Node, flags ...string) *reader {
	t.Helper()
	pipe, stdout, err := os.Pipe()
	expect.NoError(t, err)
	defer stdout.Close()
	expect.NoError(t, pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	command := node.Command(t.Context(), append([]string{"feed", "shop.orders"}, flags...)...)
	command.Stdout, command.Stderr = stdout, t.Output()
	expect.NoError(t, command.Start())
	t.Cleanup(func() { _, _ = pipe.Close(), command.Wait() })
	return &reader{t, command, pipe, bufio.NewReader(pipe)}
}

func (r *reader) lines(count int) (lines string) {
	r.t.Helper()
	for range count {
		line, err := r.output.ReadString('\n')
		expect.NoError(r.t, err)
		lines += line
	}
	return lines
}

// interrupt is Ctrl-C. It returns what was printed and not yet read.
func (r *reader) interrupt() string {
	r.t.Helper()
	expect.NoError(r.t, r.command.Process.Signal(os.Interrupt))
	expect.NoError(r.t, r.command.Wait())
	rest, err := io.ReadAll(r.output)
	expect.NoError(r.t, err)
	return string(rest)
}

func awaitMembers(t *testing.T, node *suite.Node, count int) {
	t.Helper()
	expect.Eventually(t, fmt.Sprint("the group has members: ", count), func() bool {
		return node.SQL("SELECT members FROM sys.feed_groups") == fmt.Sprintf("[[%d]]", count)
	})
}

func TestLinesAndGroupCommands(t *testing.T) {
	t.Parallel()
	node := startShop(t)
	load(node, 1, 2)
	node.Send(http.MethodPut, orders+"/docs/1", `{"id":"1","pad":"`+strings.Repeat("x", 1<<20)+`"}`)
	node.Send(http.MethodDelete, orders+"/docs/2", "")

	all := node.CLI("feed", "shop.orders", "--all-versions")
	var shapes []string
	for line := range strings.Lines(all) {
		var fields map[string]json.RawMessage
		expect.NoError(t, json.Unmarshal([]byte(line), &fields))
		shapes = append(shapes, fmt.Sprintf("%s %s %s", fields["op"], fields["partitionKey"], slices.Sorted(maps.Keys(fields))))
	}
	if want := []string{
		`"create" ["1"] [document id op partitionKey seq token ts]`,
		`"create" ["2"] [document id op partitionKey seq token ts]`,
		`"replace" ["1"] [document id op partitionKey previous seq token ts]`,
		`"delete" ["2"] [id op partitionKey previous seq token ts]`,
	}; !slices.Equal(shapes, want) {
		t.Fatalf("got %q", shapes)
	}
	wantOnce(t, node.CLI("feed", "shop.orders"), 3, 3)
	wantOnce(t, node.CLI("feed", "shop.orders", "--all-versions", "--partition-key", `["2"]`, "--from", parse(t, all)[1].Token), 4, 4)
	wantOnce(t, node.CLI("feed", "shop.orders", "--from", parse(t, all)[1].Token), 3, 4)
	wantOnce(t, node.CLI("feed", "shop.orders", "--from", parse(t, all)[3].Time.Format(time.RFC3339Nano)), 4, 4)
	if _, err := process.Output(node.Command(t.Context(), "feed", "shop.orders", "--from", "x")); err == nil || !strings.Contains(err.Error(), "not a feed token") {
		t.Fatalf("got %v", err)
	}

	wantOnce(t, node.CLI("feed", "shop.orders", "--group", "g", "--from", "now"), 5, 4)
	load(node, 5, 7)
	node.Kill()
	node.Restart()
	node.WantSQL("SELECT * EXCLUDE lag_seconds, lag_seconds > 0 FROM sys.feed_groups", `[["shop","orders","g",0,4,3,false,true]]`)
	wantOnce(t, node.CLI("feed", "shop.orders", "--group", "g", "--from", "now"), 5, 7)
	if listed := strings.Fields(node.CLI("groups", "shop.orders")); strings.Join(listed[10:], " ") != "g 0 7 0 0s" {
		t.Fatalf("got %q", listed)
	}
	node.CLI("groups", "reset", "shop.orders", "g")
	wantOnce(t, node.CLI("feed", "shop.orders", "--group", "g", "--all-versions"), 1, 7)
	node.CLI("groups", "delete", "shop.orders", "g")
	node.WantSQL("SELECT count(*) FROM sys.feed_groups", "[[0]]")
}

func TestGroupAcknowledgesExactlyWhatWasPrinted(t *testing.T) {
	t.Parallel()
	const documents = 5000 // far more than a pipe holds
	node := startShop(t)
	load(node, 1, documents)

	blocked := startReader(t, node, "--group", "g", "--follow")
	printed := blocked.lines(100)
	printed += blocked.interrupt()
	node.WantSQL("SELECT members, position FROM sys.feed_groups", fmt.Sprintf("[[0,%d]]", len(parse(t, printed))))
	wantOnce(t, printed+node.CLI("feed", "shop.orders", "--group", "g"), 1, documents)

	load(node, documents+1, documents+3)
	piped := startReader(t, node, "--group", "g", "--follow")
	wantOnce(t, piped.lines(3), documents+1, documents+3)
	expect.NoError(t, piped.pipe.Close())
	load(node, documents+4, documents+6)
	expect.NoError(t, piped.command.Wait())
	wantOnce(t, node.CLI("feed", "shop.orders", "--group", "g"), documents+4, documents+6)
}

func TestFollowersOutliveTheNode(t *testing.T) {
	t.Parallel()
	node := startShop(t)
	readers := []*reader{startReader(t, node, "--follow"), startReader(t, node, "--follow", "--group", "g")}
	for round, end := range []func(){node.Kill, func() {}, func() {}} {
		load(node, 10*round+1, 10*round+10)
		for _, r := range readers {
			wantOnce(t, r.lines(10), uint64(10*round+1), uint64(10*round+10))
		}
		if end(); round < 2 {
			node.Restart()
		}
	}
	for _, r := range readers {
		wantOnce(t, r.interrupt(), 1, 0)
	}
}

func TestShareOfAFailedMemberMoves(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"dead": syscall.SIGKILL, "hung": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := startShop(t)
			failing, survivor := startReader(t, node, "--group", "g", "--follow"), startReader(t, node, "--group", "g", "--follow")
			awaitMembers(t, node, 2)
			expect.NoError(t, failing.command.Process.Signal(signal))
			failed := time.Now()
			load(node, 1, 200)
			wantOnce(t, survivor.lines(200), 1, 200)
			t.Logf("moved after %v", time.Since(failed))
			if signal == syscall.SIGSTOP {
				expect.NoError(t, failing.command.Process.Signal(syscall.SIGCONT))
				awaitMembers(t, node, 2)
			}
		})
	}
}
