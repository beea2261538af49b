package zorder_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/freshetdb/freshet/analytical/zorder"
	"github.com/freshetdb/freshet/internal/docpath"
)

func order(t *testing.T, docs []string, paths ...docpath.Path) []uint32 {
	t.Helper()
	sorter := zorder.New(paths)
	for i, doc := range docs {
		if err := sorter.Add([]byte(doc), int64(-i)); err != nil {
			t.Fatal(err)
		}
	}
	return sorter.Order()
}

func TestOnePathSorts(t *testing.T) {
	docs := []string{
		`{"a":{"b":"b"}}`, `{"a":{"b":10}}`, `{"a":{"b":-2.5}}`, `{"a":1}`, `{"a":{"b":"a"}}`, `{"a":{"b":9}}`, `{"a":{"b":-1e999}}`,
	}
	if got := order(t, docs, docpath.Path{{Name: "a"}, {Name: "b"}}); !slices.Equal(got, []uint32{3, 6, 2, 5, 1, 4, 0}) {
		t.Errorf("got %v", got)
	}
	if got := order(t, docs[:3], docpath.Path{{Name: "_ts"}}); !slices.Equal(got, []uint32{2, 1, 0}) {
		t.Errorf("by time, got %v", got)
	}
}

func TestTwoPathsMakeSquares(t *testing.T) {
	const side = 16
	var docs []string
	for i := range side * side {
		docs = append(docs, fmt.Sprintf(`{"x":%d,"y":"%02d"}`, 1<<(i%side), i/side)) // x is skewed, and y is text
	}
	for square := range slices.Chunk(order(t, docs, docpath.Path{{Name: "x"}}, docpath.Path{{Name: "y"}}), 16) {
		for _, i := range square {
			if i%side/4 != square[0]%side/4 || i/side/4 != square[0]/side/4 {
				t.Fatalf("the run %v is no square", square)
			}
		}
	}
}
