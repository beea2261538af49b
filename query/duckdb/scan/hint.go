package scan

import (
	"strconv"
	"strings"
	"time"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// maxHintValues bounds the length of an IN list that is worth repeating.
const maxHintValues = 100

// hint repeats a condition on the stored column, so that DuckDB can skip row groups by it. It may return nothing.
func hint(column string, condition query.Condition) []string {
	if len(condition.Ranges) > maxHintValues {
		return nil
	}
	var alternatives []string
	for _, bounds := range condition.Ranges {
		low, high := literal(bounds[0]), literal(bounds[1])
		switch comparison := condition.Comparison; {
		case low == "" || high == "":
			return nil
		case comparison == query.Less || comparison == query.LessOrEqual:
			alternatives = append(alternatives, column+" <= "+high)
		case comparison == query.Greater || comparison == query.GreaterOrEqual:
			alternatives = append(alternatives, column+" >= "+low)
		case low == high:
			alternatives = append(alternatives, column+" = "+low)
		default:
			alternatives = append(alternatives, column+" BETWEEN "+low+" AND "+high)
		}
	}
	return []string{"(" + strings.Join(alternatives, " OR ") + ")"}
}

// literal returns nothing for a value that it cannot write exactly.
func literal(value any) string {
	switch value := value.(type) {
	case int64:
		return strconv.FormatInt(value, 10)
	case float64:
		return strconv.FormatFloat(value, 'e', -1, 64)
	case string:
		if !strings.ContainsRune(value, 0) {
			return sqltext.String(value)
		}
	case time.Time:
		// A bare string takes the column's type. As a date it loses its time of day, which lets no fewer dates pass.
		if year := value.UTC().Year(); 1 <= year && year <= 9999 {
			return sqltext.String(value.UTC().Format("2006-01-02 15:04:05.999999"))
		}
	}
	return ""
}
