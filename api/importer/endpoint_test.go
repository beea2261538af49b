package importer_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/api/restclient"
)

func TestEndpointCountsLines(t *testing.T) {
	f := start(t)
	f.load("c", options{Files: f.file("a", "[]")})
	body := []byte("{\"id\":\"1\"}\r\n\r\n{}\n{\"id\":\"2\"}")
	result, err := f.container("c").Import(t.Context(), body, bulk.Mode{})
	if err != nil || result.Lines != 3 || result.Created != 1 || len(result.Failures) != 1 || result.Failures[0].Line != 3 {
		t.Errorf("got %+v, %v", result, err)
	}
	body = append(append(body, '\n'), bytes.Repeat([]byte("x"), 9<<20)...)
	result, err = f.container("c").Import(t.Context(), body, bulk.Mode{KeepGoing: true})
	if err != nil || result.Lines != 4 || result.Stored() != 2 || result.Stopped == nil || result.Stopped.Status != http.StatusRequestEntityTooLarge {
		t.Errorf("got %+v, %v", result, err)
	}
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func TestExportIsOnePoint(t *testing.T) {
	f := start(t)
	// More than the sockets buffer, so the server is in the middle of the export when the writes come.
	version := func(letter string) options {
		text := strings.ReplaceAll(numbered(2000), "}", `,"s":"`+strings.Repeat(letter, 10000)+`"}`)
		return options{Files: f.file("a", text), Upsert: true}
	}
	f.load("c", version("x"))
	before := f.export("c")
	var during strings.Builder
	err := f.container("c").Export(t.Context(), writerFunc(func(p []byte) (int, error) {
		if during.Len() == 0 {
			f.load("c", version("y"))
			f.load("c", options{Files: f.file("b", "{}")})
		}
		return during.Write(p)
	}))
	if err != nil || during.String() != before || f.export("c") == before {
		t.Errorf("got %d bytes of %d, and %v", during.Len(), len(before), err)
	}
}

func TestExportLeavesOutExpiredDocuments(t *testing.T) {
	f := start(t)
	if err := f.container("c").Create(t.Context(), map[string]json.RawMessage{"defaultTtl": []byte("-1")}); err != nil {
		t.Fatal(err)
	}
	// The container's settings outlive --recreate, or nothing would expire.
	f.load("c", options{Files: f.file("a", `{"id":"brief","ttl":1} {"id":"lasting"}`), Recreate: true})
	for deadline := time.Now().Add(time.Minute); f.client.Call(t.Context(), "GET", "/dbs/db/colls/c/docs/brief", nil, nil) == nil; {
		if time.Now().After(deadline) {
			t.Fatal("the document does not expire")
		}
		time.Sleep(10 * time.Millisecond)
	}
	f.want("c", `{"id":"lasting"}`)
}

func TestCutExportFails(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "{}\n")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	if err := restclient.New(server.URL, "").Container("db", "c").Export(t.Context(), io.Discard); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}
