package functions

import (
	"strings"

	"github.com/freshetdb/freshet/docstore/dql/spatial"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

func spatialFunctions() []Function {
	return with(Inexact,
		relation("ST_DISTANCE", func(c *Context, a, b spatial.Shape) value.Value { return value.OfFloat(a.Distance(&c.Meter, b)) }),
		relation("ST_WITHIN", func(c *Context, a, b spatial.Shape) value.Value { return value.OfBool(a.Within(&c.Meter, b)) }),
		relation("ST_INTERSECTS", func(c *Context, a, b spatial.Shape) value.Value { return value.OfBool(a.Intersects(&c.Meter, b)) }),
		define("ST_AREA", "o", func(c *Context, args []value.Value) value.Value {
			if shape := shapeOf(c, args, 0); shape.Shape != nil {
				return value.OfFloat(shape.Area())
			}
			return value.Value{}
		}),
		define("ST_ISVALID", "o", func(c *Context, args []value.Value) value.Value {
			return value.OfBool(shapeOf(c, args, 0).problem == nil)
		}),
		define("ST_ISVALIDDETAILED", "o", validity),
	)
}

type parsedShape struct {
	spatial.Shape
	problem error
}

func shapeOf(c *Context, args []value.Value, i int) parsedShape {
	return remember(c, i, 1<<i, func() parsedShape {
		shape, problem := spatial.Parse(&c.Meter, args[i], c.Planar)
		return parsedShape{shape, problem}
	})
}

func relation(name string, relate func(c *Context, a, b spatial.Shape) value.Value) Function {
	return define(name, "oo", func(c *Context, args []value.Value) value.Value {
		a, b := shapeOf(c, args, 0), shapeOf(c, args, 1)
		if a.problem != nil || b.problem != nil {
			return value.Value{}
		}
		return relate(c, a.Shape, b.Shape)
	})
}

func validity(c *Context, args []value.Value) value.Value {
	problem := shapeOf(c, args, 0).problem
	answer := c.Object()
	if answer.Set("valid", value.OfBool(problem == nil)); problem != nil {
		reason := problem.Error()
		answer.Set("reason", value.OfString(strings.ToUpper(reason[:1])+reason[1:]+"."))
	}
	return answer.Value()
}
