package analytical_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/internal/fault"
)

func TestSettingsHaveSafeDefaults(t *testing.T) {
	for _, text := range []string{``, `null`, `{}`, `{"sync":null}`} {
		s, err := analytical.ParseSettings([]byte(text))
		if err != nil || !s.Sync || !s.DeletionVectors || s.TimeTravelSeconds != 86400 {
			t.Errorf("%q gives %+v, error %v", text, s, err)
		}
	}
}

func TestWrongSettingsAreNamed(t *testing.T) {
	for text, phrase := range map[string]string{
		`[]`:                                       "give an object",
		`{"clusterby":["/a"],"snyc":true}`:         `"snyc"`,
		`{"timeTravelSeconds":-1}`:                 "from 0 to",
		`{"timeTravelSeconds":99999999999}`:        "from 0 to",
		`{"clusterBy":["/a/[]/b"]}`:                "in an array",
		`{"clusterBy":["/a","/b","/c","/d","/e"]}`: "at most 4",
		`{"bloomFilters":["price"]}`:               "price",
		`{"pins":{"/a":"money"}}`:                  "money",
	} {
		if _, err := analytical.ParseSettings([]byte(text)); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%s gives the error %v, want one with %q", text, err, phrase)
		}
	}
}
