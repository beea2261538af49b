package measure_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/bench/measure"
)

func TestCurvesHaveTheirNamesAndALogarithmicScale(t *testing.T) {
	curves := measure.Curves{Title: "title", XLabel: "writes", YLabel: "queries", Curves: []measure.Curve{{Name: "ours"}, {Name: "theirs"}}}
	for _, x := range []float64{0, 20_000, 2000, 7000} {
		curves.Curves[0].Add(x, 80-x/400)
		curves.Curves[1].Add(x/4, 0.6-x/50_000)
	}
	path := filepath.Join(t.TempDir(), "curves.svg")
	if err := curves.Save(path); err != nil {
		t.Fatal(err)
	}
	svg, err := os.ReadFile(path)
	for _, label := range []string{"ours", "theirs", "0.1", "0.3", "1", "30", "100", "20,000"} {
		if err != nil || !strings.Contains(string(svg), ">"+label+"</text>") {
			t.Errorf("no label %s (%v)", label, err)
		}
	}
	if last := curves.Curves[0].Points[3]; last.X != 20_000 {
		t.Errorf("the last point is %v", last)
	}
}
