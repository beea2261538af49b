package measure

import (
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
)

// Chart is some quantities over time, in panels that stand two abreast.
type Chart struct {
	Title   string
	Stacked bool // each panel has the whole width
	Panels  []Panel
	Minutes []float64
}

// Panel holds up to three lines of the same unit.
type Panel struct {
	Title       string
	Logarithmic bool // needs positive values
	Lines       []Line
}

// Line has a value for each of its chart's Minutes.
type Line struct {
	Name   string
	Values []float64
}

// Add takes a value for each line, in the order of the panels.
func (c *Chart) Add(at time.Duration, values ...float64) {
	c.Minutes = append(c.Minutes, at.Minutes())
	for _, panel := range c.Panels {
		for i := range panel.Lines {
			panel.Lines[i].Values, values = append(panel.Lines[i].Values, values[0]), values[1:]
		}
	}
}

// SteepestGrowth finds the line whose median over the last quarter of the samples is the largest multiple of its median
// over the quarter before.
func (c *Chart) SteepestGrowth() (name string, growth float64) {
	for _, panel := range c.Panels {
		for _, line := range panel.Lines {
			half := line.Values[len(line.Values)/2:]
			if g := Percentile(half[len(half)/2:], 50) / Percentile(half[:len(half)/2], 50); g > growth {
				name, growth = panel.Title+": "+line.Name, g
			}
		}
	}
	return name, growth
}

// Save writes an SVG file.
func (c *Chart) Save(path string) error {
	var plots []*plot.Plot
	for _, panel := range c.Panels {
		p, err := panel.plot(c.Minutes)
		if err != nil {
			return err
		}
		plots = append(plots, p)
	}
	if c.Stacked {
		return saveRows(path, c.Title, 230, slices.Collect(slices.Chunk(plots, 1)))
	}
	return saveRows(path, c.Title, 190, slices.Collect(slices.Chunk(plots, 2)))
}

func (p Panel) plot(minutes []float64) (*plot.Plot, error) {
	result, lines := newPlot(p.Title, "minutes"), make([]*plotter.Line, len(p.Lines))
	for i, line := range p.Lines {
		points := make(plotter.XYs, len(minutes))
		for j, minute := range minutes {
			points[j] = plotter.XY{X: minute, Y: line.Values[j]}
		}
		drawn, err := plotter.NewLine(points)
		if err != nil {
			return nil, err
		}
		lines[i], drawn.Color, drawn.Width = drawn, lineColor(i), 1.3
		if len(points) > 200 {
			drawn.Width = 0.7
		}
		if len(p.Lines) > 1 {
			result.Legend.Add(line.Name, drawn)
		}
	}
	for _, line := range slices.Backward(lines) { // the first lies on top
		result.Add(line)
	}
	// The room above the lines is for the legend.
	result.X.Min, result.Legend.Left = 0, true
	if p.Logarithmic {
		result.Y.Max *= 2
		makeLogarithmic(&result.Y)
	} else {
		result.Y.Min, result.Y.Max = 0, 1.25*result.Y.Max
	}
	return result, nil
}
