package measure

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// Curves is one rate against another, for some systems. The vertical scale is logarithmic.
type Curves struct {
	Title, XLabel, YLabel string
	Curves                []Curve
}

// Curve is the points of one system.
type Curve struct {
	Name   string
	Points plotter.XYs
}

// Add inserts a point, in the order of x. y must be positive.
func (c *Curve) Add(x, y float64) {
	c.Points = append(c.Points, plotter.XY{X: x, Y: y})
	slices.SortFunc(c.Points, func(a, b plotter.XY) int { return cmp.Compare(a.X, b.X) })
}

// Save writes an SVG file.
func (c *Curves) Save(path string) error {
	p := newPlot("", c.XLabel)
	p.Y.Label.Text, p.Legend.XOffs = c.YLabel, -4
	for i, curve := range c.Curves {
		line, points, err := plotter.NewLinePoints(curve.Points)
		if err != nil {
			return err
		}
		line.Color, line.Width = lineColor(i), 1.5
		points.Color, points.Shape = lineColor(i), draw.CircleGlyph{}
		p.Add(line, points)
		p.Legend.Add(curve.Name, line, points)
	}
	p.X.Min, p.X.Max = 0, 1.05*p.X.Max
	makeLogarithmic(&p.Y)
	return saveRows(path, c.Title, 300, [][]*plot.Plot{{p}})
}
