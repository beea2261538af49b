package measure

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
)

// Row is one line of the results. Its target is met when Ratio is at least Target.
type Row struct {
	Name    string  `json:"name"`
	Ratio   float64 `json:"ratio"`
	Target  float64 `json:"target"`
	Work    string  `json:"work"`
	Unit    string  `json:"unit"`
	Freshet Summary `json:"freshet"`
	Peer    Summary `json:"peer"`
}

// Against completes a row of rates, by comparing ours with the fastest of the peers.
func (r Row) Against(ours Summary, peers ...Summary) Row {
	peer := slices.MaxFunc(peers, func(a, b Summary) int { return cmp.Compare(a.Median, b.Median) })
	r.Freshet, r.Peer, r.Ratio = ours, peer, ours.Median/peer.Median
	return r
}

// Under completes a row of costs, whose target is to stay below a limit.
func (r Row) Under(ours Summary, limit float64) Row {
	r.Freshet, r.Peer, r.Ratio, r.Target = ours, Summary{Name: "limit", Median: limit}, limit/ours.Median, 1
	return r
}

// MarkdownHeader opens a table of rows.
const MarkdownHeader = "| Row | Work | Freshet | Compared with | Ratio | Target |\n|---|---|---|---|---|---|"

// Markdown returns the row as a line of a table.
func (r Row) Markdown() string {
	return fmt.Sprintf("| `%s` | %s | %s | %s: %s | **%s** | %s |",
		r.Name, r.Work, r.Freshet.text(r.Unit), r.Peer.Name, r.Peer.text(r.Unit), figure(r.Ratio), r.verdict())
}

func (r Row) String() string {
	return fmt.Sprintf("%-22s %6sx  target %-13s %s; %s: %s",
		r.Name, figure(r.Ratio), r.verdict(), r.Freshet.text(r.Unit), r.Peer.Name, r.Peer.text(r.Unit))
}

func (r Row) verdict() string {
	if r.Ratio < r.Target {
		return figure(r.Target) + ", missed"
	}
	return figure(r.Target)
}

func (s Summary) text(unit string) string {
	text := figure(s.Median) + " " + unit
	if s.Turns > 1 {
		text += fmt.Sprintf(", spread %.0f%%", 100*s.Spread)
	}
	if s.P99 > 0 {
		text += ", p99 " + figure(s.P99) + " ms"
	}
	return text
}

// figure prints three significant digits.
func figure(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return humanize.Commaf(rounded)
}
