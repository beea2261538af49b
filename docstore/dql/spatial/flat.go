package spatial

import (
	"github.com/peterstace/simplefeatures/geom"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/fault"
)

// flat is a shape on a plane. The library cannot be interrupted, so the meter hears of its worst case beforehand.
type flat struct {
	geometry  geom.Geometry
	positions int
}

func newFlat(m *work.Meter, geometry value.Value, o *outline) (Shape, error) {
	m.Product(o.positions, o.positions)
	parsed, err := geom.UnmarshalGeoJSON(geometry.AppendJSON(nil))
	if err != nil {
		return nil, err
	}
	return flat{parsed.Force2D(), o.positions}, nil
}

func (f flat) against(m *work.Meter, other Shape, weight int) geom.Geometry {
	m.Product(weight*(f.positions+4), other.(flat).positions+4)
	return other.(flat).geometry
}

func (f flat) Area() float64 { return f.geometry.Area() }

func (f flat) Distance(m *work.Meter, other Shape) float64 {
	distance, _ := geom.Distance(f.geometry, f.against(m, other, 4)) // neither is empty
	return distance
}

func (f flat) Intersects(m *work.Meter, other Shape) bool {
	return geom.Intersects(f.geometry, f.against(m, other, 4))
}

func (f flat) Within(m *work.Meter, other Shape) bool {
	if f.positions == 1 {
		return f.Intersects(m, other)
	}
	// The library overlays the shapes, which finds where each crosses itself too.
	both := f.positions + other.(flat).positions
	m.Product(both*25, both)
	covered, err := geom.CoveredBy(f.geometry, other.(flat).geometry)
	if err != nil {
		work.Fail(fault.New(fault.Invalid, "ST_WITHIN cannot relate these shapes: %v", err))
	}
	return covered
}
