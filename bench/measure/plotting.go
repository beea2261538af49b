package measure

import (
	"image/color"
	"math"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

func lineColor(i int) color.Color {
	return []color.RGBA{{R: 0x1f, G: 0x6f, B: 0xb2, A: 0xff}, {R: 0xd9, G: 0x73, B: 0x0d, A: 0xff}, {R: 0x8c, G: 0x8c, B: 0x8c, A: 0xff}}[i]
}

func newPlot(title, xLabel string) *plot.Plot {
	p, grid := plot.New(), plotter.NewGrid()
	p.Title.Text, p.X.Label.Text = title, xLabel
	for _, style := range []*draw.TextStyle{&p.Title.TextStyle, &p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label, &p.Legend.TextStyle} {
		style.Font.Variant, style.Font.Size = "Sans", 9
	}
	p.Title.TextStyle.Font.Size, p.Title.Padding = 11, 4
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(majorTicks), plot.TickerFunc(majorTicks)
	p.Legend.Top, p.Legend.Padding = true, 2
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 0xe0}
	p.Add(grid)
	return p
}

// majorTicks are the default ticks that have a label, printed without trailing zeros.
func majorTicks(low, high float64) []plot.Tick {
	ticks := slices.DeleteFunc(plot.DefaultTicks{}.Ticks(low, high), plot.Tick.IsMinor)
	for i := range ticks {
		ticks[i].Label = figure(ticks[i].Value)
	}
	return ticks
}

// makeLogarithmic widens an axis, whose values must be positive, to whole powers of ten.
func makeLogarithmic(axis *plot.Axis) {
	axis.Min, axis.Max = math.Pow(10, math.Floor(math.Log10(axis.Min))), math.Pow(10, math.Floor(math.Log10(axis.Max))+1)
	axis.Scale = plot.LogScale{}
	axis.Tick.Marker = plot.TickerFunc(func(low, high float64) (ticks []plot.Tick) {
		for power := low; power < 1.5*high; power *= 10 {
			for _, value := range []float64{power, 3 * power} {
				if value < 1.5*high {
					ticks = append(ticks, plot.Tick{Value: min(value, high), Label: figure(value)})
				}
			}
		}
		return ticks
	})
}

// saveRows writes an SVG file with a heading and rows of plots, each of the given height.
func saveRows(path, title string, rowHeight vg.Length, rows [][]*plot.Plot) error {
	const width, titleHeight = 640, 34
	image := vgsvg.New(width, rowHeight*vg.Length(len(rows))+titleHeight)
	canvas := draw.New(image)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	heading := rows[0][0].Title.TextStyle
	heading.Font.Size = 13
	canvas.FillText(heading, vg.Point{X: width / 2, Y: canvas.Max.Y - 8}, title)
	tiles := draw.Tiles{Rows: len(rows), Cols: len(rows[0]), PadTop: titleHeight, PadBottom: 8, PadLeft: 10, PadRight: 14, PadX: 24, PadY: 14}
	for i, row := range plot.Align(rows, tiles, canvas) {
		for j, tile := range row {
			rows[i][j].Draw(tile)
		}
	}
	var svg strings.Builder
	if _, err := image.WriteTo(&svg); err != nil {
		return err
	}
	// Few readers have the font that the text was measured in. Arial has the same widths.
	return os.WriteFile(path, []byte(strings.ReplaceAll(svg.String(), "Liberation Sans", "Liberation Sans,Arial,sans-serif")), 0o644)
}
