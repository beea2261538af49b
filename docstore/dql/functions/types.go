package functions

import (
	"encoding/binary"
	"strings"

	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/resourceid"
)

func typeFunctions() []Function {
	test := func(name string, is func(value.Value) bool) Function {
		return define(name, "x", func(_ *Context, args []value.Value) value.Value { return value.OfBool(is(args[0])) })
	}
	kind := func(name string, kind value.Kind) Function {
		return test(name, func(v value.Value) bool { return v.Kind() == kind })
	}
	return []Function{
		test("IS_DEFINED", value.Value.Defined),
		test("IS_FINITE_NUMBER", value.Value.Finite),
		test("IS_INTEGER", func(v value.Value) bool { return fits('i', v) }),
		test("IS_PRIMITIVE", func(v value.Value) bool { return v.Defined() && v.Kind() < value.Array }),
		test("IS_DATETIME", func(v value.Value) bool { _, ok := parseDate(v.Str()); return ok }),
		kind("IS_NULL", value.Null), kind("IS_BOOL", value.Bool), kind("IS_NUMBER", value.Number),
		kind("IS_STRING", value.String), kind("IS_ARRAY", value.Array), kind("IS_OBJECT", value.Object),

		stringTo("STRINGTONULL", value.Null), stringTo("STRINGTOBOOLEAN", value.Bool), stringTo("STRINGTONUMBER", value.Number),
		stringTo("STRINGTOARRAY", value.Array), stringTo("STRINGTOOBJECT", value.Object),
		define("TOSTRING", "x", toString),
		define("DOCUMENTID", "o", documentID),
		define("IIF", "xxx", nil), // compiled as ? :, which evaluates one branch
	}
}

func stringTo(name string, kind value.Kind) Function {
	return define(name, "s", func(c *Context, args []value.Value) value.Value {
		c.Decode(args[0].Size())
		c.Reserve(args[0].Size())
		if parsed, _ := value.Parse([]byte(args[0].Str())); parsed.Kind() == kind {
			return parsed
		}
		return value.Value{}
	})
}

func toString(c *Context, args []value.Value) value.Value {
	v := args[0]
	if !v.Defined() || v.Kind() == value.String {
		return v
	}
	c.Reserve(v.Size())
	text := v.String()
	if v.Finite() && strings.ContainsAny(text, ".eE") {
		text = value.OfFloat(v.Float()).String() // 1.0 and 1 are one number
	}
	return value.OfString(text)
}

// documentID reads the counter that ends a document's _rid.
func documentID(_ *Context, args []value.Value) value.Value {
	rid := resourceid.Decode(args[0].Property("_rid").Str())
	if len(rid) != 16 {
		return value.Value{}
	}
	return value.OfInt(int64(binary.LittleEndian.Uint64(rid[8:])))
}
