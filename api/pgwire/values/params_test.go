package values_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/freshetdb/freshet/api/pgwire/values"
)

func TestMalformedParametersAreRefused(t *testing.T) {
	for name, param := range map[string]values.Param{
		"short integer":  {OID: pgtype.Int8OID, Format: 1, Data: []byte{1}},
		"not UTF-8":      {OID: pgtype.TextOID, Data: []byte{0xff}},
		"unknown type":   {OID: 99999, Format: 1, Data: []byte{1}},
		"two dimensions": {OID: pgtype.Int8ArrayOID, Data: []byte("{{1},{2}}")},
		"false length":   {OID: pgtype.Int8ArrayOID, Format: 1, Data: []byte{0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 20, 1, 0, 0, 0, 0, 0, 0, 1}},
	} {
		if value, err := values.NewDecoder().Decode(param); err == nil {
			t.Errorf("%s: got %v", name, value)
		}
	}
}
