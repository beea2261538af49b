package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/freshetdb/freshet/api/importer"
)

func terminalWidth(stream any) (width int, isTerminal bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return width, err == nil
}

// importDisplay prints notes and, on a terminal, keeps a line of progress below them.
type importDisplay struct {
	out   io.Writer
	start time.Time

	mutex sync.Mutex
	shown time.Time // zero while no progress line is on the screen
}

func (d *importDisplay) note(text string) {
	d.clear()
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for line := range strings.SplitSeq("note: "+text, "\n") {
		fmt.Fprintln(d.out, printable(line))
	}
}

func (d *importDisplay) progress(p importer.Progress) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	width, isTerminal := terminalWidth(d.out)
	if !isTerminal || time.Since(d.shown) < 100*time.Millisecond {
		return
	}
	line := fmt.Sprintf("%s stored, %.0f a second, ", countOf(p.Stored(), "document"), float64(p.Stored())/time.Since(d.start).Seconds())
	if p.Rejected > 0 {
		line += fmt.Sprintf("%d rejected, ", p.Rejected)
	}
	if p.Fraction > 0 {
		line += fmt.Sprintf("%.0f%% of ", 100*p.Fraction)
	} else {
		line += "reading "
	}
	fmt.Fprintf(d.out, "\r%.*s\x1b[K", max(width, 60)-1, line+printable(p.File))
	d.shown = time.Now()
}

func (d *importDisplay) clear() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.shown.IsZero() {
		fmt.Fprint(d.out, "\r\x1b[K")
	}
	d.shown = time.Time{}
}
