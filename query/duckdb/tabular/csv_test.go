package tabular

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestLargeRowsLateInAFileGetMoreMemory(t *testing.T) {
	const small, large, memory = 200_000, 2048, 64 << 20
	var text strings.Builder
	for i := range small + large {
		fmt.Fprintf(&text, "%d,%s\n", i, strings.Repeat("x", 1+i/small*40_000))
	}
	path, dialect := filepath.Join(t.TempDir(), "rows.csv"), Dialect{Delimiter: ",", Columns: 2}
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	rows := 0
	count := func(cells [][]byte) error {
		if string(cells[0]) != strconv.Itoa(rows) {
			return fmt.Errorf("row %d is %s", rows, cells[0])
		}
		rows++
		return nil
	}
	if err := readCSV(t.Context(), path, dialect, memory, count); !errors.Is(err, errOutOfMemory) || rows == 0 {
		t.Fatalf("one attempt gave %d rows and %v", rows, err)
	}
	rows = 0
	if err := (Reader{}).readCSVFrom(t.Context(), path, dialect, memory, count); err != nil || rows != small+large {
		t.Errorf("got %d rows and %v", rows, err)
	}
}
