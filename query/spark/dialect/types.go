package dialect

import (
	"regexp"
	"strings"
)

const hugeInteger = "DECIMAL(38,0)"

var leafTypes = map[string]string{
	"BOOLEAN": "BOOLEAN", "BOOL": "BOOLEAN",
	"FLOAT": "FLOAT", "FLOAT4": "FLOAT", "REAL": "FLOAT", "DOUBLE": "DOUBLE", "FLOAT8": "DOUBLE",
	"DECIMAL": "DECIMAL(18,3)", "NUMERIC": "DECIMAL(18,3)",
	"VARCHAR": "STRING", "TEXT": "STRING", "STRING": "STRING", "CHAR": "STRING", "BPCHAR": "STRING", "JSON": "STRING", "UUID": "STRING",
	"DATE": "DATE", "TIMESTAMP": "TIMESTAMP_NTZ", "DATETIME": "TIMESTAMP_NTZ",
	"TIMESTAMP WITH TIME ZONE": "TIMESTAMP_LTZ", "TIMESTAMPTZ": "TIMESTAMP_LTZ",
}

var integerTypes = map[string]string{
	"TINYINT": "TINYINT", "INT1": "TINYINT", "SMALLINT": "SMALLINT", "INT2": "SMALLINT", "INTEGER": "INT", "INT": "INT", "INT4": "INT",
	"BIGINT": "BIGINT", "INT8": "BIGINT", "LONG": "BIGINT", "HUGEINT": hugeInteger,
}

var (
	leafType   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_ ]*(\(\d{1,2}(?:, ?\d{1,2})?\))?`)
	memberName = regexp.MustCompile(`^(?:(\w+)|"((?:[^"]|"")*)") `)
)

// Type returns Spark's name for a type as the embedded engine spells it, or nothing if Spark has none.
func Type(name string) string {
	if converted, rest := readType(name); rest == "" {
		return converted
	}
	return ""
}

func readType(text string) (converted, rest string) {
	if members, isStruct := strings.CutPrefix(text, "STRUCT("); isStruct {
		converted, rest = readMembers(members)
	} else if match := leafType.FindStringSubmatch(text); match != nil {
		name, parameters := strings.ToUpper(strings.TrimSuffix(match[0], match[1])), match[1]
		if rest = text[len(match[0]):]; parameters == "" {
			converted = leafTypes[name] + integerTypes[name]
		} else if name == "DECIMAL" || name == "NUMERIC" {
			converted = "DECIMAL" + parameters
		}
	}
	for converted != "" && strings.HasPrefix(rest, "[]") {
		converted, rest = "ARRAY<"+converted+" >", rest[2:]
	}
	return converted, rest
}

func readMembers(text string) (converted, rest string) {
	var members []string
	for more := true; more; text, more = strings.CutPrefix(text, ", ") {
		name := memberName.FindStringSubmatch(text)
		if name == nil {
			return "", text
		}
		if converted, text = readType(text[len(name[0]):]); converted == "" {
			return "", text
		}
		members = append(members, Name(name[1]+strings.ReplaceAll(name[2], `""`, `"`))+": "+converted)
	}
	if rest, closed := strings.CutPrefix(text, ")"); closed {
		return "STRUCT<" + strings.Join(members, ", ") + " >", rest
	}
	return "", text
}
