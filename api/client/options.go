package client

import (
	"cmp"
	"slices"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

// Option adjusts one call. A call refuses an option that it would have to ignore.
type Option struct {
	kind optionKind
	text string
	err  error
}

type optionKind uint8

const (
	optionIfMatch optionKind = iota
	optionPartitionKey
	optionConsistency
	optionReturnDocument
	optionOverwrite
	optionConfirm
	optionDatabase
	optionEngine
	optionKinds
)

func (k optionKind) String() string {
	return [optionKinds]string{"IfMatch", "PartitionKey", "WithConsistency", "ReturnDocument", "Overwrite", "Confirm", "InDatabase", "WithEngine"}[k]
}

// IfMatch makes a change fail with ErrPreconditionFailed if what it changes no longer has this etag.
func IfMatch(etag string) Option {
	if etag == "" {
		return Option{err: newError(ErrInvalid, "IfMatch was given an empty etag, which would be no condition at all")}
	}
	return Option{kind: optionIfMatch, text: etag}
}

// PartitionKey gives a document's partition key, one value a level. Reading and deleting need it, unless the container
// is partitioned by /id. For a list or a feed it is a filter. struct{}{} stands for a missing property.
func PartitionKey(values ...any) Option {
	text, err := encode(append([]any{}, values...))
	return Option{kind: optionPartitionKey, text: string(text), err: err}
}

// WithConsistency overrides Config.Consistency.
func WithConsistency(level Consistency) Option {
	return Option{kind: optionConsistency, text: string(level)}
}

// ReturnDocument makes a write return the stored document, with its system properties.
func ReturnDocument() Option { return Option{kind: optionReturnDocument, text: "yes"} }

// Overwrite lets a load replace stored documents that differ.
func Overwrite() Option { return Option{kind: optionOverwrite, text: "yes"} }

// Confirm lets a change to a database or a container destroy archived rows.
func Confirm() Option { return Option{kind: optionConfirm, text: "yes"} }

// InDatabase lets a query name that database's containers without it.
func InDatabase(database string) Option { return Option{kind: optionDatabase, text: database} }

// WithEngine chooses what runs a query: "embedded" or "spark".
func WithEngine(engine string) Option { return Option{kind: optionEngine, text: engine} }

// settings holds the text of each option that was given.
type settings [optionKinds]string

func settingsOf(options []Option, allowed ...optionKind) (s settings, err error) {
	for _, option := range options {
		if option.err == nil && !slices.Contains(allowed, option.kind) {
			option.err = newError(ErrInvalid, "this call does not take the option %s", option.kind)
		}
		s[option.kind], err = option.text, cmp.Or(err, option.err)
	}
	return s, err
}

func (s *settings) has(kind optionKind) bool { return s[kind] != "" }

func guardOf(options []Option) (*pb.Guard, error) {
	s, err := settingsOf(options, optionIfMatch, optionConfirm)
	return &pb.Guard{IfMatch: s[optionIfMatch], Confirm: s.has(optionConfirm)}, err
}
