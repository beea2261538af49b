package patch

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/fault"
)

const maxExactDigits = 100 // of the numbers that incr adds as integers

func (op operation) apply(body []byte, e *Effort) ([]byte, error) {
	v := op.value
	if op.name == "move" {
		from, err := e.locate(body, op.from)
		if err != nil {
			return nil, err
		}
		if !from.exists() {
			return nil, invalid("%.100s does not exist", op.from.text)
		}
		if op.from.text == op.path.text {
			return body, nil
		}
		v, body = from.member.Value(), from.remove()
	}
	at, err := e.locate(body, op.path)
	if err != nil {
		return nil, err
	}
	inArray := at.parent.Kind() == value.Array
	switch {
	case !at.exists() && (op.name == "remove" || op.name == "replace" || op.name == "incr" && inArray):
		return nil, invalid("%.100s does not exist", op.path.text)
	case op.name == "remove":
		return at.remove(), nil
	case op.name == "incr" && at.exists():
		if v, err = sum(at.member.Value(), v); err != nil {
			return nil, invalid("%.100s %v", op.path.text, err)
		}
	case !at.exists() || inArray && (op.name == "add" || op.name == "move"):
		return at.insert(v), nil
	}
	return at.splice(at.member.End-len(at.member.JSON), at.member.End, v.AppendJSON(nil)), nil
}

// place is where a pointer leads: a member of an object or an array, or else the end of that parent.
type place struct {
	body   []byte
	parent value.Value
	base   int // of the parent in body
	name   string
	member value.Member
}

func (p place) exists() bool { return p.member.JSON != "" }

func (e *Effort) locate(body []byte, path pointer) (place, error) {
	p := place{body: body, parent: value.Of(body)}
	for i, name := range path.segments {
		parentText := func() string { return strings.Join(strings.SplitN(path.text, "/", i+2)[:i+1], "/") }
		if i > 0 {
			if !p.exists() {
				return p, invalid("%.100s does not exist; create it first", parentText())
			}
			p.base, p.parent = p.base+p.member.End-len(p.member.JSON), p.member.Value()
		}
		if e.scanned += p.parent.Size(); e.scanned > maxScanned {
			return p, fault.New(fault.TooLarge, "the paths of one request's patches may pass over %d MB together, and %.100s goes past that; "+
				"send fewer operations, or replace the document", maxScanned>>20, path.text)
		}
		p.name, p.member = name, value.Member{}
		switch p.parent.Kind() {
		case value.Object:
			for member := range p.parent.Members() {
				if member.Name == name {
					p.member = member
				}
			}
		case value.Array:
			if !p.findElement() {
				return p, invalid("%.100s is an array of %d elements, and %.40q is not a position in it", parentText(), p.parent.Len(), name)
			}
		default:
			return p, invalid("%.100s is neither an object nor an array", parentText())
		}
	}
	return p, nil
}

// findElement reports whether the name is the index of an element, or of the end.
func (p *place) findElement() bool {
	index, err := strconv.ParseUint(p.name, 10, 31)
	if err != nil || strconv.FormatUint(index, 10) != p.name {
		return p.name == "-"
	}
	for member := range p.parent.Members() {
		if index == 0 {
			p.member = member
			break
		}
		index--
	}
	return index == 0
}

// splice returns a new body, with text in place of a stretch of the parent.
func (p place) splice(start, end int, text []byte) []byte {
	return slices.Concat(p.body[:p.base+start], text, p.body[p.base+end:])
}

// insert puts a new member before the one that is there, or else last.
func (p place) insert(v value.Value) []byte {
	if p.exists() {
		return p.splice(p.member.Start, p.member.Start, append(v.AppendJSON(nil), ','))
	}
	var text []byte
	end := p.parent.Size() - 1
	if end > 1 {
		text = append(text, ',')
	}
	if p.parent.Kind() == value.Object {
		text = append(value.OfString(p.name).AppendJSON(text), ':')
	}
	return p.splice(end, end, v.AppendJSON(text))
}

// remove also takes out earlier properties of the same name, which would otherwise come to light.
func (p place) remove() []byte {
	kept := make([]byte, 0, p.parent.Size())
	for member := range p.parent.Members() {
		if member.Start == p.member.Start || p.parent.Kind() == value.Object && member.Name == p.name {
			continue
		}
		if len(kept) > 0 {
			kept = append(kept, ',')
		}
		kept = append(kept, p.body[p.base+member.Start:p.base+member.End]...)
	}
	return p.splice(1, p.parent.Size()-1, kept)
}

// sum adds integers exactly, and other numbers as float64.
func sum(a, b value.Value) (value.Value, error) {
	if a.Kind() != value.Number {
		return a, invalid("is not a number")
	}
	if x, y := integer(a), integer(b); x != nil && y != nil {
		return value.OfJSON(x.Add(x, y).String()), nil
	}
	total := value.OfFloat(a.Float() + b.Float())
	if !total.Finite() {
		return a, invalid("would become too large a number")
	}
	return total, nil
}

// integer returns a whole number, or nil.
func integer(v value.Value) *big.Int {
	if v.Size() <= maxExactDigits {
		if n, ok := new(big.Int).SetString(v.String(), 10); ok {
			return n
		}
	}
	if n, ok := v.Int(); ok { // such as 1.0
		return big.NewInt(n)
	}
	return nil
}
