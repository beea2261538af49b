package files

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestCSVGivesTheSameRowsHoweverItIsSaved(t *testing.T) {
	r := newRig(t)
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // it must repeat
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		delimiter, ending, width, untidy := pick(",", ";", "\t", "|"), pick("\n", "\r\n", "\r"), 2+random.IntN(3), random.IntN(2) == 0
		var want [][]string
		content := pick("", "\ufeff")
		for i := range 2 + random.IntN(5) {
			for random.IntN(4) == 0 {
				if untidy {
					content += pick("", " ", strings.Repeat(delimiter, width-1))
				}
				content += ending
			}
			cells, spelled := make([]string, width), make([]string, width)
			for j := range cells {
				cells[j] = fmt.Sprint("x", j, pick("", "", "é", " ", `"`, delimiter, "\n", "\r\n", "\n\n"), "y")
				if spelled[j] = cells[j]; strings.ContainsAny(cells[j], delimiter+"\"\n") || random.IntN(4) == 0 {
					spelled[j] = `"` + strings.ReplaceAll(cells[j], `"`, `""`) + `"`
				}
			}
			if content += strings.Join(spelled, delimiter) + ending; i > 0 {
				want = append(want, cells)
			}
			if untidy && random.IntN(4) == 0 {
				ending = pick("\n", "\r\n")
			}
		}
		name := fmt.Sprint(seed, ".csv")
		r.write(name, strings.TrimSuffix(content, pick(ending, "")))
		a := r.sql("SELECT list(cells) FROM (SELECT list_value(*COLUMNS(*)) AS cells FROM OPENROWSET(BULK '" + name + "', DATA_SOURCE = taxi))")
		var got [][]string
		if json.Unmarshal([]byte(a.String()), &got) != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("seed %d: %q gave %s", seed, content, a)
		}
	}
}
