package spatial

import (
	"errors"
	"math"
	"slices"

	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
)

const (
	touching  = s1.Angle(1e-11) // about 0.06 mm
	edgeSteps = 16              // to measure against one edge
)

// global is a shape on the earth.
type global struct {
	edges    []s2.Edge    // of lines and rings; a point is an edge from itself to itself
	polygons [][]*s2.Loop // the outer ring, then the holes
}

func newGlobal(m *work.Meter, o *outline) (Shape, error) {
	var g global
	for _, line := range o.lines {
		if _, err := g.addPath(line); err != nil {
			return nil, err
		}
	}
	for _, rings := range o.polygons {
		if err := g.addPolygon(m, rings); err != nil {
			return nil, err
		}
	}
	if len(g.polygons) > 0 && g.crossesItself(m) {
		return nil, errors.New("the edges of a polygon must not cross")
	}
	return &g, nil
}

func (g *global) addPath(path []position) ([]s2.Point, error) {
	points := make([]s2.Point, len(path))
	for i, p := range path {
		if math.Abs(p.y) > 90 {
			return nil, errors.New("latitude values must be between -90 and 90 degrees")
		}
		if math.Abs(p.x) > 180 {
			return nil, errors.New("longitude values must be between -180 and 180 degrees")
		}
		if points[i] = s2.PointFromLatLng(s2.LatLngFromDegrees(p.y, p.x)); i > 0 || len(path) == 1 {
			g.edges = append(g.edges, s2.Edge{V0: points[max(i-1, 0)], V1: points[i]})
		}
	}
	return points, nil
}

func (g *global) addPolygon(m *work.Meter, rings [][]position) error {
	var loops []*s2.Loop
	for _, ring := range rings {
		points, err := g.addPath(ring)
		if err != nil {
			return err
		}
		m.Product(len(points)+8, edgeSteps)
		loop := s2.LoopFromPoints(points[:len(points)-1])
		if err := loop.Validate(); err != nil {
			return err
		}
		if len(loops) > 0 {
			if !loop.IsNormalized() { // a hole may be written in either direction
				slices.Reverse(points)
				loop = s2.LoopFromPoints(points[:len(points)-1])
			}
			if m.Step(loops[0].NumVertices()); !slices.ContainsFunc(loop.Vertices(), loops[0].ContainsPoint) {
				return errors.New("the holes of a polygon must lie within its first ring")
			}
		}
		loops = append(loops, loop)
	}
	g.polygons = append(g.polygons, loops)
	return nil
}

func (g *global) crossesItself(m *work.Meter) bool {
	for i, edge := range g.edges {
		if crosses(m, edge, g.edges[:i]) {
			return true
		}
	}
	return false
}

// crosses reports whether an edge passes through another, which is more than touching it.
func crosses(m *work.Meter, edge s2.Edge, others []s2.Edge) bool {
	m.Step(edgeSteps + len(others))
	crosser := s2.NewEdgeCrosser(edge.V0, edge.V1)
	for _, other := range others {
		if crosser.CrossingSign(other.V0, other.V1) != s2.Cross {
			continue
		}
		m.Step(4 * edgeSteps)
		if !touches(edge.V0, other) && !touches(edge.V1, other) && !touches(other.V0, edge) && !touches(other.V1, edge) {
			return true
		}
	}
	return false
}

func touches(p s2.Point, edge s2.Edge) bool {
	return s2.DistanceFromSegment(p, edge.V0, edge.V1) <= touching
}

// encloses reports whether a polygon holds the point, which for one on a boundary may go either way.
func (g *global) encloses(m *work.Meter, p s2.Point) bool {
	m.Step(len(g.edges))
	holds := func(loop *s2.Loop) bool { return loop.ContainsPoint(p) }
	return slices.ContainsFunc(g.polygons, func(loops []*s2.Loop) bool { return holds(loops[0]) && !slices.ContainsFunc(loops[1:], holds) })
}

func (g *global) borders(m *work.Meter, p s2.Point) bool {
	m.Product(len(g.edges), 4)
	return slices.ContainsFunc(g.edges, func(edge s2.Edge) bool { return touches(p, edge) })
}

// closest returns a point of each shape, with no two nearer to each other.
func (g *global) closest(m *work.Meter, other *global) (a, b s2.Point) {
	for _, pair := range [][2]*global{{g, other}, {other, g}} {
		for _, edge := range pair[0].edges {
			if pair[1].encloses(m, edge.V0) {
				return edge.V0, edge.V0
			}
		}
	}
	least := math.Inf(1)
	for _, e := range g.edges {
		m.Product(len(other.edges), edgeSteps)
		for _, f := range other.edges {
			p, q := s2.EdgePairClosestPoints(e.V0, e.V1, f.V0, f.V1)
			if apart := p.Sub(q.Vector).Norm2(); apart < least {
				least, a, b = apart, p, q
			}
		}
	}
	return a, b
}

func (g *global) Distance(m *work.Meter, other Shape) float64 {
	a, b := g.closest(m, other.(*global))
	if a.Distance(b) <= touching {
		return 0
	}
	return metresBetween(a, b)
}

func (g *global) Intersects(m *work.Meter, other Shape) bool { return g.Distance(m, other) == 0 }

func (g *global) Within(m *work.Meter, other Shape) bool {
	outer := other.(*global)
	for _, edge := range g.edges {
		if len(outer.polygons) > 0 && crosses(m, edge, outer.edges) || !outer.covers(m, edge) {
			return false
		}
	}
	if len(g.polygons) == 0 {
		return true
	}
	// A polygon whose boundary is within may still span a hole, or lie on the wrong side of that boundary.
	for _, edge := range outer.edges {
		if g.encloses(m, edge.V0) && !g.borders(m, edge.V0) {
			return false
		}
	}
	for _, loops := range g.polygons {
		a, b := loops[0].Vertex(0), loops[0].Vertex(1)
		justInside := s2.Interpolate(0.5, a, b).Add(a.PointCross(b).Normalize().Mul(float64(10 * touching)))
		if !outer.encloses(m, s2.Point{Vector: justInside.Normalize()}) {
			return false
		}
	}
	return true
}

// covers tests an edge that crosses none of g's. It can then leave g only at one of g's corners, so one point
// between each two such corners decides.
func (g *global) covers(m *work.Meter, edge s2.Edge) bool {
	holds := func(p s2.Point) bool { return g.encloses(m, p) || g.borders(m, p) }
	if edge.V0 == edge.V1 {
		return holds(edge.V0)
	}
	m.Product(len(g.edges), 8)
	stops := []float64{0, 1}
	for _, own := range g.edges {
		for _, corner := range [...]s2.Point{own.V0, own.V1} {
			if touches(corner, edge) {
				stops = append(stops, s2.DistanceFraction(corner, edge.V0, edge.V1))
			}
		}
	}
	slices.Sort(stops)
	for i, stop := range stops[1:] {
		if !holds(s2.Interpolate((stops[i]+stop)/2, edge.V0, edge.V1)) {
			return false
		}
	}
	return true
}

func (g *global) Area() (area float64) {
	for _, loops := range g.polygons {
		area += squareMetres(loops[0])
		for _, hole := range loops[1:] {
			area -= squareMetres(hole)
		}
	}
	return area
}
