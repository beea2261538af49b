package unity

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	// Path is where clients look for the API.
	Path = "/api/2.1/unity-catalog"
	// Catalog is the name that is listed. Any other leads to the same schemas, since Spark asks for the name that
	// its user gave the catalog.
	Catalog = "freshet"
)

type server struct{ service *api.Service }

// New returns the handler of Path and all below it.
func New(service *api.Service) http.Handler {
	s, mux := server{service}, http.NewServeMux()
	for pattern, answer := range s.routes() {
		mux.Handle(pattern, s.handler(answer))
	}
	mux.Handle("/", s.handler(refuse))
	return mux
}

// Routes lists what is served, as patterns of http.ServeMux.
func Routes() []string { return slices.Collect(maps.Keys(server{}.routes())) }

func (s server) routes() map[string]func(*http.Request) (any, error) {
	return map[string]func(*http.Request) (any, error){
		"GET " + Path + "/catalogs":                     listCatalogs,
		"GET " + Path + "/catalogs/{name}":              readCatalog,
		"GET " + Path + "/schemas":                      s.listSchemas,
		"GET " + Path + "/schemas/{name}":               s.readSchema,
		"GET " + Path + "/tables":                       s.listTables,
		"GET " + Path + "/tables/{name}":                s.readTable,
		"POST " + Path + "/temporary-table-credentials": grantNothing,
		"GET " + deltaTablePath:                         s.loadDeltaTable,
		"GET " + deltaTablePath + "/credentials":        grantNoDeltaCredentials,
	}
}

func (s server) handler(answer func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body any
		ctx, err := s.service.Authenticate(r.Context(), r.Header.Get("Authorization"))
		if err == nil {
			body, err = answer(r.WithContext(ctx))
		}
		status := http.StatusOK
		if err != nil {
			failure := fault.From(err)
			status, _ = wire.StatusOf(failure.Kind)
			body = map[string]string{"error_code": errorCode(failure.Kind), "message": failure.Message}
		}
		w.Header().Set("Content-Type", wire.MediaJSON)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
	}
}

func errorCode(kind fault.Kind) string {
	switch kind {
	case fault.Invalid:
		return "INVALID_ARGUMENT"
	case fault.Unauthorized:
		return "UNAUTHENTICATED"
	case fault.Forbidden:
		return "PERMISSION_DENIED"
	case fault.NotFound:
		return "NOT_FOUND"
	case fault.Internal:
		return "INTERNAL"
	default:
		return "UNAVAILABLE"
	}
}

// grantNothing answers the request for credentials, which Spark makes for every table.
func grantNothing(*http.Request) (any, error) { return struct{}{}, nil }

func refuse(r *http.Request) (any, error) {
	if r.Method == http.MethodGet {
		return nil, fault.New(fault.NotFound, "this catalog has only catalogs, schemas and tables")
	}
	return nil, fault.New(fault.Forbidden, "this catalog is read-only: write documents over REST or gRPC, and the tables follow")
}
