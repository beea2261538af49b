package measure

import (
	"image/color"
	"os"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Chart is some quantities over time, in panels that stand two abreast.
type Chart struct {
	Title   string
	Panels  []Panel
	Minutes []float64
}

// Panel holds one or two lines of the same unit.
type Panel struct {
	Title string
	Lines []Line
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
			if g := percentile(half[len(half)/2:], 50) / percentile(half[:len(half)/2], 50); g > growth {
				name, growth = panel.Title+": "+line.Name, g
			}
		}
	}
	return name, growth
}

// Save writes an SVG file.
func (c *Chart) Save(path string) error {
	const abreast, width, panelHeight, titleHeight = 2, 640, 190, 34
	var plots []*plot.Plot
	for _, panel := range c.Panels {
		p, err := panel.plot(c.Minutes)
		if err != nil {
			return err
		}
		plots = append(plots, p)
	}
	grid := slices.Collect(slices.Chunk(plots, abreast))
	image := vgsvg.New(width, vg.Length(panelHeight*len(grid)+titleHeight))
	canvas := draw.New(image)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	heading := plots[0].Title.TextStyle
	heading.Font.Size = 13
	canvas.FillText(heading, vg.Point{X: width / 2, Y: canvas.Max.Y - 8}, c.Title)
	tiles := draw.Tiles{Rows: len(grid), Cols: abreast, PadTop: titleHeight, PadBottom: 8, PadLeft: 10, PadRight: 14, PadX: 24, PadY: 14}
	for i, row := range plot.Align(grid, tiles, canvas) {
		for j, tile := range row {
			grid[i][j].Draw(tile)
		}
	}
	var svg strings.Builder
	if _, err := image.WriteTo(&svg); err != nil {
		return err
	}
	// Few readers have the font that the text was measured in. Arial has the same widths.
	return os.WriteFile(path, []byte(strings.ReplaceAll(svg.String(), "Liberation Sans", "Liberation Sans,Arial,sans-serif")), 0o644)
}

// majorTicks are the default ticks that have a label, printed without trailing zeros.
func majorTicks(low, high float64) []plot.Tick {
	ticks := slices.DeleteFunc(plot.DefaultTicks{}.Ticks(low, high), plot.Tick.IsMinor)
	for i := range ticks {
		ticks[i].Label = figure(ticks[i].Value)
	}
	return ticks
}

func (p Panel) plot(minutes []float64) (*plot.Plot, error) {
	colors := []color.Color{color.RGBA{R: 0x1f, G: 0x6f, B: 0xb2, A: 0xff}, color.RGBA{R: 0xd9, G: 0x73, B: 0x0d, A: 0xff}}
	result, grid := plot.New(), plotter.NewGrid()
	result.Title.Text, result.X.Label.Text = p.Title, "minutes"
	for _, style := range []*draw.TextStyle{&result.Title.TextStyle, &result.X.Label.TextStyle, &result.X.Tick.Label, &result.Y.Tick.Label, &result.Legend.TextStyle} {
		style.Font.Variant, style.Font.Size = "Sans", 9
	}
	result.Title.TextStyle.Font.Size, result.Title.Padding = 11, 4
	result.X.Tick.Marker, result.Y.Tick.Marker = plot.TickerFunc(majorTicks), plot.TickerFunc(majorTicks)
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 0xe0}
	result.Add(grid)
	for i, line := range p.Lines {
		points := make(plotter.XYs, len(minutes))
		for j, minute := range minutes {
			points[j] = plotter.XY{X: minute, Y: line.Values[j]}
		}
		drawn, err := plotter.NewLine(points)
		if err != nil {
			return nil, err
		}
		drawn.Color, drawn.Width = colors[i], 1.3
		result.Add(drawn)
		if len(p.Lines) > 1 {
			result.Legend.Add(line.Name, drawn)
		}
	}
	// The room above the lines is for the legend.
	result.X.Min, result.Y.Min, result.Y.Max, result.Legend.Top, result.Legend.Left = 0, 0, 1.25*result.Y.Max, true, true
	return result, nil
}
