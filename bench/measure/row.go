package measure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Row is one line of the results. Its target is met when Ratio is at least Target.
type Row struct {
	Name    string    `json:"name"`
	Ratio   float64   `json:"ratio"`
	Target  float64   `json:"target"`
	Work    string    `json:"work"`
	Unit    string    `json:"unit"`
	Freshet Summary   `json:"freshet"`
	Peer    Summary   `json:"peer"`
	Slower  []Summary `json:"slower,omitempty"` // the best of each other peer
	Parts   []Row     `json:"parts,omitempty"`  // of a mean; they have no target
}

// Against completes a row of rates, by comparing ours with the fastest of the peers. Names that agree up to a comma
// are ways into one peer.
func (r Row) Against(ours Summary, peers ...Summary) Row {
	var best []Summary
	for _, peer := range slices.SortedStableFunc(slices.Values(peers), func(a, b Summary) int { return cmp.Compare(b.Median, a.Median) }) {
		if !slices.ContainsFunc(best, func(faster Summary) bool { return faster.system() == peer.system() }) {
			best = append(best, peer)
		}
	}
	r.Freshet, r.Peer, r.Slower, r.Ratio = ours, best[0], best[1:], ours.Median/best[0].Median
	return r
}

func (s Summary) system() string {
	name, _, _ := strings.Cut(s.Name, ",")
	return name
}

// GeometricMean completes a row from finished ones, which it keeps as its parts. Its spreads are their means.
func GeometricMean(row Row, parts ...Row) Row {
	mean := func(side func(Row) Summary) Summary {
		result, share := Summary{Name: side(parts[0]).Name, Median: 1, Turns: side(parts[0]).Turns}, 1/float64(len(parts))
		for _, part := range parts {
			result.Median *= math.Pow(side(part).Median, share)
			result.Spread += side(part).Spread * share
			if side(part).Name != result.Name {
				result.Name = "the faster peer in each"
			}
		}
		return result
	}
	row.Freshet, row.Peer = mean(func(r Row) Summary { return r.Freshet }), mean(func(r Row) Summary { return r.Peer })
	row.Ratio, row.Parts = mean(func(r Row) Summary { return Summary{Median: r.Ratio} }).Median, slices.Clone(parts)
	for i := range row.Parts {
		row.Parts[i].Target = 0
	}
	return row
}

// Under completes a row of costs, whose target is to stay below a limit.
func (r Row) Under(ours Summary, limit float64) Row {
	r.Freshet, r.Peer, r.Ratio, r.Target = ours, Summary{Name: "limit", Median: limit}, limit/ours.Median, 1
	return r
}

// MarkdownHeader opens a table of rows.
const MarkdownHeader = "| Row | Work | Freshet | Compared with | Ratio | Target |\n|---|---|---|---|---|---|"

// Markdown returns the row as a line of a table, and a line for each of its parts.
func (r Row) Markdown() string {
	lines := fmt.Sprintf("| `%s` | %s | %s | %s | **%s** | %s |", r.Name, r.Work, r.Freshet.text(r.Unit), r.peers(), figure(r.Ratio), r.verdict())
	for _, part := range r.Parts {
		lines += fmt.Sprintf("\n| | %s | %s | %s | %s | |", cmp.Or(part.Work, part.Name), part.Freshet.text(part.Unit), part.peers(), figure(part.Ratio))
	}
	return lines
}

func (r Row) String() string {
	lines := fmt.Sprintf("%-22s %6sx  target %-13s %s; %s", r.Name, figure(r.Ratio), r.verdict(), r.Freshet.text(r.Unit), r.peers())
	for _, part := range r.Parts {
		lines += fmt.Sprintf("\n  %-20s %6sx  %20s %s; %s", part.Name, figure(part.Ratio), "", part.Freshet.text(part.Unit), part.peers())
	}
	return lines
}

func (r Row) peers() string {
	text := r.Peer.Name + ": " + r.Peer.text(r.Unit)
	for _, peer := range r.Slower {
		text += "; " + peer.Name + ": " + peer.text(r.Unit)
	}
	return text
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
