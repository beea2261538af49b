package nearby_test

import (
	"slices"
	"testing"

	"github.com/freshetdb/freshet/internal/nearby"
)

func TestNames(t *testing.T) {
	candidates := []string{"id", "Country", "county", "Volcano Name", "total", "total"}
	for wanted, want := range map[string][]string{
		"contry":  {"Country", "county"},
		"totla":   {"total"},
		"name":    {"Volcano Name"},
		"di":      {"id"},
		"x":       nil,
		"weather": nil,
	} {
		if got := nearby.Names(wanted, candidates); !slices.Equal(got, want) {
			t.Errorf("Names(%q) = %q, want %q", wanted, got, want)
		}
	}
}
