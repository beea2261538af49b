package filescan

import (
	"bytes"
	"io"
	"slices"
	"testing"
	"testing/iotest"
)

func FuzzRowsCoverTheTextHoweverItArrives(f *testing.F) {
	for _, seed := range []string{"", "a,b\r\n1,2", "\"a\r\n\"\"\",b\r\r\n", "5\" disk, \"x\"\n", "\"open\n"} {
		f.Add([]byte(seed))
	}
	s := syntax{',', '"'}
	f.Fuzz(func(t *testing.T, text []byte) {
		read := func(from io.Reader) (rows [][]byte, err error) {
			err = s.eachRow(t.Context(), from, func(r row) error {
				if cells := s.cells(r.text); len(cells) == 0 || len(cells) > bytes.Count(r.text, []byte(","))+1 {
					t.Errorf("%q has the cells %q", r.text, cells)
				}
				rows = append(rows, slices.Concat(r.text, r.ending))
				return nil
			})
			return rows, err
		}
		whole, err := read(bytes.NewReader(text))
		if err == nil && !bytes.Equal(bytes.Join(whole, nil), text) {
			t.Errorf("the rows are %q", whole)
		}
		if trickled, _ := read(iotest.OneByteReader(bytes.NewReader(text))); !slices.EqualFunc(whole, trickled, bytes.Equal) {
			t.Errorf("got %q, and byte by byte %q", whole, trickled)
		}
	})
}
