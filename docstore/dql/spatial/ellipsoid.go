package spatial

import (
	"math"

	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"
)

// The earth of WGS 84. Measuring on a sphere instead would be off by up to half a percent.
const (
	equatorRadius = 6378137.0
	flattening    = 1 / 298.257223563
	eccentricity2 = flattening * (2 - flattening)
)

func withLatitude(p s2.Point, convert func(float64) float64) (s2.Point, float64) {
	place := s2.LatLngFromPoint(p)
	place.Lat = s1.Angle(convert(place.Lat.Radians()))
	return s2.PointFromLatLng(place), place.Lat.Radians()
}

// metresBetween is Lambert's formula: the arc between reduced latitudes, corrected for the flattening.
func metresBetween(a, b s2.Point) float64 {
	reduced := func(latitude float64) float64 { return math.Atan((1 - flattening) * math.Tan(latitude)) }
	a, latitudeA := withLatitude(a, reduced)
	b, latitudeB := withLatitude(b, reduced)
	arc := a.Distance(b).Radians()
	sinMean, cosMean := math.Sincos((latitudeA + latitudeB) / 2)
	sinHalf, cosHalf := math.Sincos((latitudeB - latitudeA) / 2)
	// Each ratio is at most 1, but is 0/0 for opposite or equal points.
	x := (arc - math.Sin(arc)) * min(math.Pow(sinMean*cosHalf/math.Cos(arc/2), 2), 1)
	y := (arc + math.Sin(arc)) * min(math.Pow(cosMean*sinHalf/math.Sin(arc/2), 2), 1)
	return equatorRadius * (arc - flattening/2*(x+y))
}

// squareMetres measures a ring on the sphere that has the ellipsoid's area between any two parallels.
func squareMetres(loop *s2.Loop) float64 {
	e := math.Sqrt(eccentricity2)
	zone := func(sin float64) float64 {
		return (1 - eccentricity2) * (sin/(1-eccentricity2*sin*sin) + math.Atanh(e*sin)/e)
	}
	authalic := func(latitude float64) float64 { return math.Asin(min(max(zone(math.Sin(latitude))/zone(1), -1), 1)) }
	points := make([]s2.Point, loop.NumVertices())
	for i, vertex := range loop.Vertices() {
		points[i], _ = withLatitude(vertex, authalic)
	}
	return s2.LoopFromPoints(points).Area() * equatorRadius * equatorRadius * zone(1) / 2
}
