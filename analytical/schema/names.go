package schema

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The columns that Freshet adds, and the fields of a misfit.
const (
	IDColumn      = "id"
	TimeColumn    = "_ts"
	SeqColumn     = "_seq"
	DocColumn     = "_doc"
	RestColumn    = "_rest"
	MisfitsColumn = "_misfits"

	// ChangeTypeColumn is in change data files only.
	ChangeTypeColumn = "_change_type"

	MisfitPath  = "path"
	MisfitValue = "value"
)

// systemColumns include those that readers of a change data feed add, since any table may come to publish one.
func systemColumns() []string {
	return []string{IDColumn, TimeColumn, SeqColumn, DocColumn, RestColumn, MisfitsColumn, ChangeTypeColumn, "_commit_version", "_commit_timestamp"}
}

// foldName maps names that some engine takes for the same to one string. Going through upper case joins the forms
// of sigma and the dotless i; Java lowers a dotted capital I to i and a combining dot.
func foldName(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.ToUpper(name)), "i\u0307", "i")
}

// namespace holds the names of one struct's fields, by their folded form.
type namespace map[string]string

func (ns namespace) take(names ...string) {
	for _, name := range names {
		ns[foldName(name)] = name
	}
}

// assign takes a free name for a key. The reason is empty if that is the key itself.
func (ns namespace) assign(key Key) (name, reason string) {
	base := strings.ReplaceAll(strings.ToValidUTF8(string(key), "_"), "\x00", "_")
	other, clashes := ns[foldName(base)]
	switch {
	case key == "":
		reason = "a column's name cannot be empty"
	case !utf8.ValidString(string(key)):
		reason = "a column's name cannot hold a lone surrogate"
	case base != string(key):
		reason = "a column's name cannot hold NUL"
	case clashes && other == base:
		reason = fmt.Sprintf("the name %q is taken", other)
	case clashes:
		reason = fmt.Sprintf("engines ignore case, and the name %q is taken", other)
	}
	name = base
	for suffix, taken := 1, reason != ""; taken; suffix++ {
		name = base + "_" + strconv.Itoa(suffix)
		_, taken = ns[foldName(name)]
	}
	ns.take(name)
	return name, reason
}

func (n *node) namespace() namespace {
	ns := namespace{}
	for _, field := range n.Fields {
		if field.Name != "" {
			ns.take(field.Name)
		}
	}
	return ns
}

// nameFields names every field at or below n that has a column and no name yet.
func (n *node) nameFields(r *rule, reserved []string, cause Cause) {
	var ns namespace
	for _, field := range n.Fields {
		below := r.field(field.Key)
		if !field.hasColumn(below) {
			continue
		}
		if field.Name == "" {
			if ns == nil {
				ns = n.namespace()
				ns.take(reserved...)
			}
			var reason string
			if field.Name, reason = ns.assign(field.Key); reason != "" {
				field.Notes = append(field.Notes, Note{Kind: Renamed, Reason: reason, Cause: cause})
			}
		}
		field.nameBelow(below, cause)
	}
}

func (n *node) nameBelow(r *rule, cause Cause) {
	switch n.typeUnder(r).Kind {
	case Struct:
		n.nameFields(r, nil, cause)
	case List:
		n.Element.nameBelow(r.elements(), cause)
	default:
	}
}
