package pgwire

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
)

// SQLSTATE codes.
const (
	warning              = "01000"
	protocolViolation    = "08P01"
	notSupported         = "0A000"
	invalidValue         = "22023"
	invalidText          = "22P02"
	activeTransaction    = "25001"
	readOnlyTransaction  = "25006"
	noTransaction        = "25P01"
	failedTransaction    = "25P02"
	unknownStatement     = "26000"
	invalidAuthorization = "28000"
	invalidPassword      = "28P01"
	unknownCursor        = "34000"
	unknownSavepoint     = "3B001"
	invalidCatalogName   = "3D000"
	syntaxError          = "42601"
	undefinedObject      = "42704"
	undefinedParameter   = "42P02"
	duplicateCursor      = "42P03"
	duplicateStatement   = "42P05"
	tooManyConnections   = "53300"
	overBudget           = "53400"
	limitExceeded        = "54000"
	fixedSetting         = "55P02"
	queryCanceled        = "57014"
	shuttingDown         = "57P01"
	internalError        = "XX000"
)

var codesByKind = map[fault.Kind]string{
	fault.Invalid: "42000", fault.Unauthorized: invalidAuthorization, fault.Forbidden: "42501", fault.NotFound: "42P01",
	fault.Conflict: "42P07", fault.TooLarge: limitExceeded, fault.Gone: "72000", fault.Overloaded: "53000",
	fault.Unavailable: "58000", fault.DiskFull: "53100", fault.OutcomeUnknown: "40003", fault.PreconditionFailed: "55000",
}

// codesByMessage tells apart what is all fault.Invalid to the service. The first match counts.
var codesByMessage = []struct {
	code    string
	pattern *regexp.Regexp
}{
	{readOnlyTransaction, regexp.MustCompile(`^SQL here is read-only`)},
	{"42703", regexp.MustCompile(`^there is no column|^the column |Could not find key`)},
	{"42P01", regexp.MustCompile(`^there is no (table|container|view)`)},
	{"42883", regexp.MustCompile(`^the (table )?function |No function matches|does not support the supplied arguments|Cannot compare values`)},
	{undefinedObject, regexp.MustCompile(`^there is no type|^Catalog Error: Type`)},
	{"54001", regexp.MustCompile(`^the statement (is nested|has)`)},
	{"53200", regexp.MustCompile(`^the query needs more than`)},
	{syntaxError, regexp.MustCompile(`^(Parser Error: )?syntax error|^unterminated|^Parser Error`)},
	{"42803", regexp.MustCompile(`must appear in the GROUP BY`)},
	{"42702", regexp.MustCompile(`^Binder Error: Ambiguous`)},
	{"22012", regexp.MustCompile(`(?i)(division|modulo) by zero`)},
	{"21000", regexp.MustCompile(`More than one row returned`)},
	{"22003", regexp.MustCompile(`^Out of Range Error|out of range|^Conversion Error: (Overflow|Could not cast value)`)},
	{invalidText, regexp.MustCompile(`^Conversion Error|^Invalid Input Error: invalid input syntax`)},
	{invalidValue, regexp.MustCompile(`^Invalid Input Error`)},
	{notSupported, regexp.MustCompile(`^Not implemented Error`)},
}

// Error is an error as a PostgreSQL client is told it.
type Error struct {
	Code, Message string
	position      int    // in characters, from 1; 0 for none
	routine       string // by which drivers recognise some errors
}

func newError(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func errShuttingDown() error { return newError(shuttingDown, "the node is shutting down") }

func (e *Error) Error() string { return e.Message }

// at places the error at a byte of the client's text.
func (e *Error) at(source string, offset int) *Error {
	e.position = 1 + utf8.RuneCountInString(source[:offset])
	return e
}

func (e *Error) response(severity string) *pgproto3.ErrorResponse {
	// A NUL would end the field, and what follows would pass for another.
	message := strings.ToValidUTF8(strings.ReplaceAll(e.Message, "\x00", `\0`), "\uFFFD")
	return &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: e.Code, Message: message, Position: int32(e.position), Routine: e.routine,
	}
}

func describeError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return new(*known)
	}
	if refusal, ok := errors.AsType[*dialect.Error](err); ok {
		return newError(refusal.Code, "%s", refusal.Message).at(refusal.Source, refusal.Offset)
	}
	failure := fault.From(err)
	described := &Error{Code: internalError, Message: failure.Message}
	if code, ok := codesByKind[failure.Kind]; ok {
		described.Code = code
	}
	switch {
	case errors.Is(err, query.ErrCancelled), errors.Is(err, query.ErrTimeLimit):
		described.Code = queryCanceled
	case errors.Is(err, query.ErrBudget):
		described.Code = overBudget
	case failure.Kind == fault.Invalid:
		for _, candidate := range codesByMessage {
			if candidate.pattern.MatchString(failure.Message) {
				described.Code = candidate.code
				break
			}
		}
	}
	return described
}

// statementError describes an error of the service in the terms of the statement that the client sent.
func statementError(err error, t *dialect.Translation) error {
	described := describeError(err)
	var offset int
	if described.Message, offset = t.Restore(described.Message); offset >= 0 {
		return described.at(t.Source, offset)
	}
	return described
}
