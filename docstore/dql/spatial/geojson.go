// Package spatial measures and relates GeoJSON shapes, on the earth or on a plane.
//
// On the earth, edges are the shortest arcs between their ends, and the inside of a polygon lies to the left of its
// outer ring. Every shape includes its boundary.
package spatial

import (
	"errors"
	"fmt"
	"slices"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

// Shape is a valid geometry that is not empty. The other shape in a method must have been parsed for the same space.
type Shape interface {
	Area() float64
	Distance(m *work.Meter, other Shape) float64
	Intersects(m *work.Meter, other Shape) bool
	Within(m *work.Meter, other Shape) bool
}

type position struct{ x, y float64 }

// outline is a geometry as written. A point is a line of one position.
type outline struct {
	lines     [][]position
	polygons  [][][]position
	positions int
}

// Parse reads a geometry. The error says why it is not valid.
func Parse(m *work.Meter, geometry value.Value, planar bool) (Shape, error) {
	m.Product(geometry.Size()+20, 4)
	o, err := readOutline(geometry)
	if err != nil {
		return nil, err
	}
	m.Reserve(o.positions * 64)
	if planar {
		return newFlat(m, geometry, o)
	}
	return newGlobal(m, o)
}

func readOutline(geometry value.Value) (*outline, error) {
	var o outline
	point := func(v value.Value) error {
		p, err := o.position(v)
		o.lines = append(o.lines, []position{p})
		return err
	}
	line := func(v value.Value) error {
		positions, err := o.path(v, 2)
		o.lines = append(o.lines, positions)
		return err
	}
	coordinates := geometry.Property("coordinates")
	switch kind := geometry.Property("type"); kind.Str() {
	case "Point":
		return &o, point(coordinates)
	case "MultiPoint":
		return &o, each(coordinates, point)
	case "LineString":
		return &o, line(coordinates)
	case "MultiLineString":
		return &o, each(coordinates, line)
	case "Polygon":
		return &o, o.polygon(coordinates)
	case "MultiPolygon":
		return &o, each(coordinates, o.polygon)
	default:
		return nil, fmt.Errorf("the type must be Point, LineString or Polygon, or one of those with Multi, not %.40s", kind)
	}
}

func each(list value.Value, read func(value.Value) error) error {
	err := errors.New("the coordinates must be an array that is not empty")
	for element := range list.Elements() {
		if err = read(element); err != nil {
			break
		}
	}
	return err
}

func (o *outline) position(v value.Value) (position, error) {
	o.positions++
	numbers := slices.Collect(v.Elements())
	if len(numbers) < 2 || slices.ContainsFunc(numbers, func(n value.Value) bool { return !n.Finite() }) {
		return position{}, errors.New("a position must be an array of at least two numbers")
	}
	return position{numbers[0].Float(), numbers[1].Float()}, nil
}

func (o *outline) path(v value.Value, least int) (positions []position, err error) {
	err = each(v, func(element value.Value) error {
		p, err := o.position(element)
		positions = append(positions, p)
		return err
	})
	if positions = slices.Compact(positions); err == nil && len(positions) < least {
		err = fmt.Errorf("a line or ring here needs at least %d positions, not counting repeats", least)
	}
	return positions, err
}

func (o *outline) polygon(v value.Value) error {
	var rings [][]position
	err := each(v, func(element value.Value) error {
		ring, err := o.path(element, 4)
		if err == nil && ring[0] != ring[len(ring)-1] {
			err = errors.New("each ring of a polygon must end where it starts")
		}
		rings = append(rings, ring)
		return err
	})
	o.polygons = append(o.polygons, rings)
	return err
}
