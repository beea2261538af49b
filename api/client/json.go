package client

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/freshetdb/freshet/internal/jsontext"
)

// encode returns the JSON of a value. Bytes are taken to be JSON already, and are not copied.
func encode[T any](value T) ([]byte, error) {
	switch raw := any(value).(type) {
	case json.RawMessage:
		return raw, nil
	case []byte:
		return raw, nil
	}
	text, err := jsontext.Marshal(value)
	if err != nil {
		return nil, newError(ErrInvalid, "the value cannot be made JSON: %w", err)
	}
	return text, nil
}

// decode reads a document. Bytes are handed on as they are, and no text is the zero value.
func decode[T any](text []byte, value *T) (err error) {
	switch raw := any(value).(type) {
	case *json.RawMessage:
		*raw = text
	case *[]byte:
		*raw = text
	default:
		if len(text) > 0 {
			*value, err = unmarshal[T](text)
		}
	}
	return err
}

// unmarshal makes a number in an `any` a json.Number, so that no digit is lost.
func unmarshal[T any](text []byte) (value T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return value, fmt.Errorf("decode into %T: %w", value, err)
	}
	return value, nil
}

// encodeCopy is encode for JSON that is sent later, when the caller may have reused its bytes.
func encodeCopy[T any](value T) ([]byte, error) {
	text, err := encode(value)
	return bytes.Clone(text), err
}
