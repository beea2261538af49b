package jsontext_test

import (
	"testing"

	"github.com/freshetdb/freshet/internal/jsontext"
)

func TestAppendStringAgreesWithTheStandardEncoder(t *testing.T) {
	for r := range rune(0x100) {
		text := "<é" + string(r) + string(r) + "&"
		want, err := jsontext.Marshal(text)
		fromString, fromBytes := jsontext.AppendString([]byte("["), text), jsontext.AppendString(nil, []byte(text))
		if err != nil || string(fromString) != "["+string(want) || string(fromBytes) != string(want) {
			t.Errorf("got %s and %s, want %s (%v)", fromString, fromBytes, want, err)
		}
	}
}
