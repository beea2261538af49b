package rest_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
)

// What differs from run to run, or is the same in every answer, is left out of the expected output.
var (
	systemProperties = regexp.MustCompile(`,?"(_rid|_self|_etag|_attachments|_ts|_colls|_users|_docs|_sprocs|_triggers|_udfs|_conflicts|eTag|crts|requestCharge|elapsedMs|bytesRead|bytesSkipped)":("(\\.|[^"\\])*"|[0-9.e-]+)`)
	etagInMessage    = regexp.MustCompile(`[0-9a-f]{14}-[0-9a-f-]+`)
	indexingPolicy   = regexp.MustCompile(`,?"indexingPolicy":\{.*?"indexingMode":"consistent"\}`)
)

type exchange struct {
	t    *testing.T
	node *node.Node
	last http.Header // of the last answer that had each header
}

func (e *exchange) do(method, path, body string, headers ...string) (*http.Response, string, error) {
	e.t.Helper()
	request, err := http.NewRequestWithContext(e.t.Context(), method, "http://"+e.node.HTTPAddress+path, strings.NewReader(body))
	if err != nil {
		e.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+string(e.node.Key))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if value == "$LAST" {
			value = e.last.Get(map[string]string{"If-Match": "Etag", "If-None-Match": "Etag", "x-ms-continuation": "X-Ms-Continuation"}[name])
		}
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		e.t.Fatal(err)
	}
	defer response.Body.Close()
	for name, values := range response.Header {
		e.last[name] = values
	}
	answer, err := io.ReadAll(response.Body)
	return response, string(answer), err
}

func start(t *testing.T) *exchange {
	return &exchange{t: t, node: nodetest.Start(t, node.Config{}), last: http.Header{}}
}

// Each case is a request: its line, header lines, and a body that starts at the first line with { or [.
func TestCases(t *testing.T) {
	datadriven.Walk(t, "testdata/cases", func(t *testing.T, file string) {
		e := start(t)
		datadriven.RunTest(t, file, func(_ *testing.T, data *datadriven.TestData) string {
			lines := strings.Split(data.Input, "\n")
			method, path, _ := strings.Cut(lines[0], " ")
			body := 1
			for body < len(lines) && !strings.ContainsAny(lines[body][:1], "{[") {
				body++
			}
			response, answer, err := e.do(method, path, strings.Join(lines[body:], "\n"), lines[1:body]...)
			summary := fmt.Sprint(response.StatusCode)
			if substatus := response.Header.Get("x-ms-substatus"); substatus != "" {
				summary += "/" + substatus
			}
			if response.Header.Get("x-ms-continuation") != "" {
				summary += " (continues)"
			}
			if err != nil {
				summary += " (cut off)"
			}
			answer = indexingPolicy.ReplaceAllString(systemProperties.ReplaceAllString(answer, ""), "")
			answer = etagInMessage.ReplaceAllString(answer, "ETAG")
			return strings.TrimSpace(summary + " " + strings.NewReplacer("{,", "{", "\r", "").Replace(answer))
		})
	})
}
