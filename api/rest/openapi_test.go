package rest_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/google/go-cmp/cmp"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/api/rest"
	"github.com/freshetdb/freshet/api/unity"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/version"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/activity"
	"github.com/freshetdb/freshet/query/budget"
)

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func loadSpec(t *testing.T) *openapi3.T {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	if err == nil {
		err = spec.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestOpenAPIHasExactlyTheServedRoutes(t *testing.T) {
	spec := loadSpec(t)
	if spec.Info.Version != version.Number {
		t.Errorf("openapi.yaml has version %s, and Freshet %s", spec.Info.Version, version.Number)
	}
	var described, served []string
	for path, item := range spec.Paths.Map() {
		// The server takes the name of an operation for an id.
		path = strings.Replace(strings.TrimSuffix(path, "/"), "partitionkeydelete", "*", 1)
		for method := range item.Operations() {
			described = append(described, method+" "+pathParameter.ReplaceAllString(path, "*"))
		}
	}
	for _, route := range slices.Concat(rest.Routes(), unity.Routes()) {
		served = append(served, pathParameter.ReplaceAllString(route, "*"))
	}
	slices.Sort(described)
	slices.Sort(served)
	if diff := cmp.Diff(described, served); diff != "" {
		t.Errorf("openapi.yaml (-) and the server (+) differ:\n%s", diff)
	}
}

// Some members appear only in trouble, and so in no answer that a test sees.
func TestOpenAPIHasExactlyTheMembersOfTheGoTypes(t *testing.T) {
	schemas := loadSpec(t).Components.Schemas
	types := map[string]any{
		"Key": auth.Key{}, "ImportResult": bulk.Result{}, "ImportFailure": bulk.Failure{}, "SQLStats": query.Stats{},
		"QueryRecord": activity.Record{}, "BudgetLimits": wire.BudgetChange{}, "BudgetPeriod": budget.Use{},
	}
	for _, value := range []any{
		wire.Acknowledgement{}, wire.Applicant{}, wire.Cluster{}, wire.ContainerStatus{}, wire.DroppedContainer{}, wire.FeedChange{}, wire.Group{},
		wire.Invitation{}, wire.Member{}, wire.SchemaChange{}, wire.SchemaColumn{}, wire.SchemaNote{}, wire.SQLRequest{}, wire.Status{},
	} {
		types[reflect.TypeOf(value).Name()] = value
	}
	for name, value := range types {
		var members []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if member, _, _ := strings.Cut(field.Tag.Get("json"), ","); member != "" && member != "-" {
				members = append(members, member)
			}
		}
		slices.Sort(members)
		if diff := cmp.Diff(slices.Sorted(maps.Keys(schemas[name].Value.Properties)), members); diff != "" {
			t.Errorf("%s in openapi.yaml (-) and in Go (+) differ:\n%s", name, diff)
		}
	}
}

// referee is a proxy that holds each request and its answer to the OpenAPI file.
type referee struct {
	t      *testing.T
	spec   *openapi3.T
	url    string
	target *url.URL

	mutex  sync.Mutex
	unseen map[string]bool // described answers, as "GET /dbs 200"
}

func newReferee(t *testing.T, nodeURL string) *referee {
	r := &referee{t: t, spec: loadSpec(t), unseen: map[string]bool{}}
	r.target, _ = url.Parse(nodeURL)
	// Clients must allow for new members, but the file must name all that there are.
	for _, schema := range r.spec.Components.Schemas {
		if more := &schema.Value.AdditionalProperties; len(schema.Value.Properties) > 0 && more.Has == nil {
			more.Has = new(false)
		}
	}
	openapi3filter.RegisterBodyDecoder("application/query+json", openapi3filter.JSONBodyDecoder)
	for _, media := range []string{"application/x-ndjson", "multipart/mixed", wire.MediaEventStream, wire.MediaArrow} {
		openapi3filter.RegisterBodyDecoder(media, openapi3filter.FileBodyDecoder)
	}
	mux := http.NewServeMux()
	for path, item := range r.spec.Paths.Map() {
		for method, operation := range item.Operations() {
			route := &routers.Route{Spec: r.spec, Path: path, PathItem: item, Method: method, Operation: operation}
			mux.Handle(method+" "+regexp.MustCompile(`/$`).ReplaceAllLiteralString(path, "/{$}"), r.judge(route))
			for status := range operation.Responses.Map() {
				r.unseen[method+" "+path+" "+status] = status != "default"
			}
		}
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *referee) judge(route *routers.Route) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true, IncludeResponseStatus: true}
		input := &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: map[string]string{}, Options: options}
		for _, name := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
			input.PathParams[name[1]] = request.PathValue(name[1])
		}
		if err := openapi3filter.ValidateRequest(request.Context(), input); err != nil {
			r.t.Errorf("%s %s: %v", request.Method, request.URL, err)
		}
		r.wantParametersDescribed(route, request)
		proxy := httputil.NewSingleHostReverseProxy(r.target)
		proxy.ModifyResponse = func(response *http.Response) error {
			body, err := io.ReadAll(response.Body)
			response.Body = io.NopCloser(bytes.NewReader(body))
			if err != nil {
				return err
			}
			options.ExcludeResponseBody = request.Header.Get("Prefer") != "" && len(body) == 0
			answer := &openapi3filter.ResponseValidationInput{RequestValidationInput: input, Status: response.StatusCode, Header: response.Header, Options: options}
			if err := openapi3filter.ValidateResponse(request.Context(), answer.SetBodyBytes(body)); err != nil {
				r.t.Errorf("%s %s answered %d %.300s: %v", request.Method, request.URL, response.StatusCode, body, err)
			}
			r.mutex.Lock()
			defer r.mutex.Unlock()
			delete(r.unseen, route.Method+" "+route.Path+" "+strconv.Itoa(response.StatusCode))
			return nil
		}
		proxy.ServeHTTP(w, request)
	}
}

// wantParametersDescribed does what the library leaves out: it passes over parameters that the file does not have.
func (r *referee) wantParametersDescribed(route *routers.Route, request *http.Request) {
	known := []string{"Accept", "Accept-Encoding", "Authorization", "Content-Length", "Content-Type", "User-Agent"}
	for _, parameter := range slices.Concat(route.PathItem.Parameters, route.Operation.Parameters) {
		known = append(known, parameter.Value.Name, http.CanonicalHeaderKey(parameter.Value.Name))
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(request.Header)), maps.Keys(request.URL.Query())) {
		if !slices.Contains(known, name) {
			r.t.Errorf("%s %s has no parameter %s", route.Method, route.Path, name)
		}
	}
}

func (r *referee) wantEveryAnswerSeen() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, answer := range slices.Sorted(maps.Keys(r.unseen)) {
		if r.unseen[answer] {
			r.t.Errorf("the server never gave the described answer %s", answer)
		}
	}
}
