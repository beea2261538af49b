package jsontext_test

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/freshetdb/freshet/internal/jsontext"
)

func readRows(input io.Reader) (all [][]json.RawMessage, rest string, err error) {
	rows := jsontext.NewRows(input)
	for all = [][]json.RawMessage{}; ; {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			rest, err := io.ReadAll(rows.Rest())
			return all, string(rest), err
		} else if err != nil {
			return nil, "", err
		}
		all = append(all, row)
	}
}

func FuzzRowsAgreeWithTheStandardDecoder(f *testing.F) {
	for _, seed := range []string{`]`, `[]]`, `[1,null],["a,]\"","\\",{"b":[1,{"c":"}"}]}]]`, " [ 1 , [ ] ] ,\n[true] ]", `[1,,2]]`, `3]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, rest, err := readRows(iotest.OneByteReader(strings.NewReader(text + "more")))
		var want [][]json.RawMessage
		if json.Unmarshal([]byte("["+text), &want) != nil || slices.ContainsFunc(want, func(row []json.RawMessage) bool { return row == nil }) {
			return
		}
		if err != nil || !reflect.DeepEqual(got, want) || strings.TrimSpace(rest) != "more" {
			t.Fatalf("got %s and %q, %v; want %s", got, rest, err, want)
		}
		if whole, _, _ := readRows(strings.NewReader(text)); !reflect.DeepEqual(whole, want) {
			t.Fatalf("in one piece: got %s; want %s", whole, want)
		}
		for end := range strings.LastIndexByte(text, ']') {
			if _, _, err := readRows(strings.NewReader(text[:end])); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("cut after %d bytes: %v", end, err)
			}
		}
	})
}
