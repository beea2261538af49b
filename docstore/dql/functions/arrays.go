package functions

import (
	"slices"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

func arrayFunctions() []Function {
	return []Function{
		define("ARRAY_LENGTH", "a", func(_ *Context, args []value.Value) value.Value { return value.OfInt(int64(args[0].Len())) }),
		define("ARRAY_CONCAT", "aa*", arrayConcat),
		define("ARRAY_CONTAINS", "ax?b", arrayContains),
		arrayContainsEach("ARRAY_CONTAINS_ALL", all), arrayContainsEach("ARRAY_CONTAINS_ANY", some),
		define("ARRAY_SLICE", "an?n", arraySlice),
		arrayAggregate("MIN"), arrayAggregate("MAX"), arrayAggregate("SUM"), arrayAggregate("AVG"),
		define("ARRAY_MEDIAN", "a", arrayMedian),
		define("SETUNION", "aa", func(c *Context, args []value.Value) value.Value {
			return distinct(c, func(value.Value) bool { return true }, args...)
		}),
		define("SETINTERSECT", "aa", func(c *Context, args []value.Value) value.Value {
			first := setOf(c, args[0])
			defer first.Release()
			return distinct(c, first.Has, args[1])
		}),
		define("SETDIFFERENCE", "aa", func(c *Context, args []value.Value) value.Value {
			second := setOf(c, args[1])
			defer second.Release()
			return distinct(c, func(v value.Value) bool { return !second.Has(v) }, args[0])
		}),
		define("SETEQUAL", "aa", setEqual),
		define("OBJECTTOARRAY", "o?ss", objectToArray),
		define("CHOOSE", "ix*", func(_ *Context, args []value.Value) value.Value {
			if index := position(args[0]); index > 0 {
				return optional(args, index)
			}
			return value.Value{}
		}),
	}
}

func arrayConcat(c *Context, args []value.Value) value.Value {
	joined := c.Array()
	for _, array := range args {
		c.Decode(array.Size())
		for element := range array.Elements() {
			joined.Add(element)
		}
	}
	return joined.Value()
}

func arrayContains(c *Context, args []value.Value) value.Value {
	if optional(args, 2).Bool() && args[1].Kind() == value.Object {
		return value.OfBool(anyElement(c, args[0], func(element value.Value) bool { return includes(c, element, args[1]) }))
	}
	return contains(c, args[0], args[1])
}

func contains(c *Context, array, sought value.Value) value.Value {
	if !sought.Defined() {
		return value.Value{}
	}
	return value.OfBool(anyElement(c, array, func(element value.Value) bool { return c.Compare(element, sought) == 0 }))
}

func anyElement(c *Context, array value.Value, test func(value.Value) bool) bool {
	for element := range array.Elements() {
		if c.Take(element); test(element) {
			return true
		}
	}
	return false
}

// includes reports whether whole has every property of part, where objects within may again have more.
func includes(c *Context, whole, part value.Value) bool {
	if whole.Kind() != value.Object || part.Kind() != value.Object {
		return c.Compare(whole, part) == 0
	}
	c.Decode(part.Size())
	for member := range part.Members() {
		if c.Scan(whole.Size()); !includes(c, whole.Property(member.Name), member.Value()) {
			return false
		}
	}
	return true
}

func arrayContainsEach(name string, decisive bool) Function {
	return define(name, "ax*", func(c *Context, args []value.Value) value.Value {
		junction := Junction{Decisive: decisive}
		for _, sought := range args[1:] {
			if junction.Add(contains(c, args[0], sought)) {
				break
			}
		}
		return junction.Result()
	})
}

func arraySlice(c *Context, args []value.Value) value.Value {
	skip, length := position(args[1]), args[0].Size()
	if skip < 0 {
		skip += args[0].Len()
	}
	if len(args) == 3 {
		length = position(args[2])
	}
	slice := c.Array()
	for member := range args[0].Members() {
		if skip--; skip >= 0 {
			continue
		}
		if length--; length < 0 {
			break
		}
		element := member.Value()
		c.Take(element)
		slice.Add(element)
	}
	return slice.Value()
}

func arrayAggregate(name string) Function {
	return define("ARRAY_"+name, "a", func(c *Context, args []value.Value) value.Value {
		kept := c.Kept
		defer func() { c.Kept = kept }()
		c.Decode(args[0].Size())
		total := LookupAggregate(name)()
		for element := range args[0].Elements() {
			if element.Kind() >= value.Array {
				return value.Value{}
			}
			total.Add(&c.Meter, element)
		}
		return total.Result(&c.Meter)
	})
}

// numbersOf reads an array that holds numbers and nothing else.
func numbersOf(c *Context, array value.Value) (numbers []float64) {
	c.Decode(array.Size())
	for element := range array.Elements() {
		if element.Kind() != value.Number {
			return nil
		}
		numbers = append(numbers, element.Float())
	}
	return numbers
}

func arrayMedian(c *Context, args []value.Value) value.Value {
	numbers := numbersOf(c, args[0])
	if numbers == nil {
		return value.Value{}
	}
	c.Product(len(numbers), 8)
	slices.Sort(numbers)
	return value.OfFloat(float64(numbers[(len(numbers)-1)/2]/2) + float64(numbers[len(numbers)/2]/2))
}

func setOf(c *Context, array value.Value) *work.Set {
	set := c.Set()
	for element := range array.Elements() {
		set.Add(element)
	}
	return set
}

// distinct lists the wanted elements of the arrays, each once.
func distinct(c *Context, wanted func(value.Value) bool, arrays ...value.Value) value.Value {
	seen, result := c.Set(), c.Array()
	defer seen.Release()
	for _, array := range arrays {
		for element := range array.Elements() {
			if wanted(element) && seen.Add(element) {
				result.Add(element)
			}
		}
	}
	return result.Value()
}

func setEqual(c *Context, args []value.Value) value.Value {
	first, second := setOf(c, args[0]), setOf(c, args[1])
	defer first.Release()
	defer second.Release()
	lacking := func(element value.Value) bool { return !second.Has(element) }
	return value.OfBool(first.Len() == second.Len() && !anyElement(c, args[0], lacking))
}

func objectToArray(c *Context, args []value.Value) value.Value {
	names := [2]string{"k", "v"}
	for i, name := range args[1:] {
		names[i] = name.Str()
	}
	if names[0] == names[1] {
		return value.Value{}
	}
	c.Decode(args[0].Size())
	last := map[string]int{}
	for member := range args[0].Members() {
		last[member.Name] = member.Start
	}
	pairs := c.Array()
	for member := range args[0].Members() {
		if last[member.Name] == member.Start {
			pair := c.Object()
			pair.Set(names[0], value.OfString(member.Name))
			pair.Set(names[1], member.Value())
			pairs.Add(pair.Value())
		}
	}
	return pairs.Value()
}
