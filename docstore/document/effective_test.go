package document_test

import (
	"strings"
	"testing"

	"github.com/freshetdb/freshet/docstore/document"
)

// The expected values are what Azure's SDKs compute: Node's for null, and otherwise Python's.
func TestEffectiveKeys(t *testing.T) {
	spec, err := document.NewKeySpec("/k")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ value, version2, version1 string }{
		{`"a"`, "3A5381E1114EB8D3FCC90795045B49B7", "05C1D78593652C086200"},
		{"1", "20CD98B339BA78A5D0CF6953B87070B0", "05C1ED172B6B2605BFF0"},
		{"null", "378867E4430E67857ACE5C908374FE16", "05C1ED45D7475601"},
		{"{}", "11622DAA78F835834610ABE56EFF5CB5", "05C1D529E345DC00"},
		{"true", "0E711127C5B5A8E4726AC6DD306A3E59", "05C1D7C5A903D803"},
		{"false", "2FE1BE91E90A3439635E0E9E37361EF2", "05C1DB857D857C02"},
		{`""`, "32E9366E637A71B4E710384B2F4970A0", "05C1CF33970FF80800"},
		{"0", "155B95BEDAC4B1E9EC1CDC9BB0DDDE58", "05C1BF6DA11560058000"},
		{"-1.5", "151793206780805FF6E1DCAE6C787B6A", "05C1E901090F44054008"},
		{"0.1", "21DEBA97B3AF01087F4E1F889B0A7739", "05C1D92733D70405BFB9CD673399CD6734"},
		{"1e300", "1234CB21048B20039B22F11DBB13CD7B", "05C1AB5FCFAF8005FE37F30F918103D738"},
		{`"né日本"`, "0D4BC5B119B6152BA8110191274AE002", "05C1C35BB523A8086FC4AAE798A6E79DAD00"},
		{`"` + strings.Repeat("x", 150) + `"`, "165D5EACD9E5ED8FE2683C0B57ED57CC", "05C1DD45A3938C08" + strings.Repeat("79", 100) + "00"},
		{`"` + strings.Repeat("é", 60) + `"`, "3ABA5DCC7655B85B22DF2D0454928E02", "05C1A329C995C008" + strings.Repeat("C4AA", 50) + "C4"},
	} {
		key, err := spec.ParseKey("[" + test.value + "]")
		if got2, got1 := spec.Hashed(2).EffectiveKey(key), spec.EffectiveKey(key); err != nil || got2 != test.version2 || got1 != test.version1 {
			t.Errorf("%s gives %s and %s, %v; want %s and %s", test.value, got2, got1, err, test.version2, test.version1)
		}
	}
}

func TestRangesOfEffectiveKeys(t *testing.T) {
	const a, one = "3A5381E1114EB8D3FCC90795045B49B7", "20CD98B339BA78A5D0CF6953B87070B0"
	spec, err := document.NewKeySpec("/t", "/u")
	if err != nil {
		t.Fatal(err)
	}
	spec = spec.Hashed(2)
	for bounds, want := range map[[2]string]bool{
		{"", ""}: true, {"", "FF"}: true, {a, a + "FF"}: true, {a + one, a + one}: true, {a + one, ""}: true,
		{"", a + one}: false, {one, one + "FF"}: false, {a + a, "FF"}: false, {a, a}: false,
	} {
		scope, err := spec.ParseScope("", bounds[0], bounds[1])
		if got := spec.InRange(scope, `["a",1]`); err != nil || got != want {
			t.Errorf("within %q: %v, %v; want %v", bounds, got, err, want)
		}
	}
}
