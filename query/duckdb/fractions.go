package duckdb

import (
	"maps"
	"regexp"

	api "github.com/duckdb/duckdb-go-bindings"
	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/query"
)

var (
	fraction  = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+([eE][+-]?\d+)?|[eE]-\d+)$`)
	exactType = regexp.MustCompile(`^(DECIMAL|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER)$`)
)

// readFractions makes a number of a string parameter such as "1.5" that stands for one. Many drivers send all
// values as text, and DuckDB would round it to the type of the other operand.
func (s *statement) readFractions() {
	if s.checked.Pivots {
		return
	}
	params, probed := s.params, 0
	for _, name := range s.checked.Parameters {
		param := params[name]
		if param == nil || !param.Plain() || !fraction.Match(param.GetStringBytes()) || probed == maxInferredAlone {
			continue
		}
		if probed++; probed == 1 {
			s.params = maps.Clone(params)
		}
		if s.standsForNumber(name) {
			s.params[name] = &query.Param{Value: fastjson.MustParse(string(param.GetStringBytes()))}
		}
	}
}

func (s *statement) standsForNumber(name string) bool {
	if sqlType := s.typeAlone(name); sqlType != "" {
		return exactType.MatchString(sqlType)
	}
	takes := func(sqlType string) bool {
		prepared, err := s.prepareAlone(name, "(NULL::"+sqlType+")")
		api.DestroyPrepare(&prepared)
		return err == nil
	}
	return !takes("VARCHAR") && takes("DECIMAL")
}
