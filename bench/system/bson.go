package system

import (
	"bytes"
	"strconv"

	"github.com/valyala/fastjson"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
)

// AppendBSON appends a generated document, with its id as _id. It spares the time of the driver's general conversion.
func AppendBSON(dst []byte, parser *fastjson.Parser, document []byte) []byte {
	value, err := parser.ParseBytes(document)
	if err != nil {
		panic(err) // a fault of the generator
	}
	return appendObject(dst, value.GetObject(), "_id")
}

func appendObject(dst []byte, object *fastjson.Object, idName string) []byte {
	start, dst := bsoncore.AppendDocumentStart(dst)
	object.Visit(func(key []byte, value *fastjson.Value) {
		name := string(key)
		if name == "id" {
			name = idName
		}
		dst = appendElement(dst, name, value)
	})
	dst, _ = bsoncore.AppendDocumentEnd(dst, start) // fails only for a wrong start
	return dst
}

func appendElement(dst []byte, name string, value *fastjson.Value) []byte {
	switch value.Type() {
	case fastjson.TypeObject:
		return appendObject(bsoncore.AppendHeader(dst, bsoncore.TypeEmbeddedDocument, name), value.GetObject(), "id")
	case fastjson.TypeArray:
		start, dst := bsoncore.AppendArrayElementStart(dst, name)
		for i, item := range value.GetArray() {
			dst = appendElement(dst, strconv.Itoa(i), item)
		}
		dst, _ = bsoncore.AppendArrayEnd(dst, start) // fails only for a wrong start
		return dst
	case fastjson.TypeString:
		return bsoncore.AppendStringElement(dst, name, string(value.GetStringBytes()))
	case fastjson.TypeNumber:
		if whole, err := value.Int(); err == nil && whole == int(int32(whole)) {
			return bsoncore.AppendInt32Element(dst, name, int32(whole))
		}
		return bsoncore.AppendDoubleElement(dst, name, value.GetFloat64())
	case fastjson.TypeNull:
		return bsoncore.AppendNullElement(dst, name)
	default:
		return bsoncore.AppendBooleanElement(dst, name, value.GetBool())
	}
}

// JSONOf undoes AppendBSON.
func JSONOf(document []byte) ([]byte, error) {
	text, err := bson.MarshalExtJSON(bson.Raw(document), false, false)
	return bytes.Replace(text, []byte(`"_id":`), []byte(`"id":`), 1), err
}
