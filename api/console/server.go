package console

import (
	"encoding/json"
	"log/slog"
	"net/http"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/external"
)

// Path is where the console is mounted.
const Path = "/console"

// Config is what the console needs of its node.
type Config struct {
	Service   *api.Service
	Sources   *external.Sources
	Engines   []string // besides the embedded one
	PGAddress string
	Logger    *slog.Logger
	// ScratchDir holds a dropped file while it is imported.
	ScratchDir string
}

// Server is the http.Handler of Path and all below it.
type Server struct {
	config    Config
	handler   http.Handler
	links     links
	importing chan struct{} // holds a value while an import runs
}

// New returns a console.
func New(config Config) *Server {
	s := &Server{config: config, importing: make(chan struct{}, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+Path+"/{$}", servePage)
	mux.Handle("GET "+Path+"/{file}", assets())
	mux.Handle("POST "+Path+"/api/sign-in", endpoint(s.signIn))
	mux.Handle("POST "+LinkPath, s.withKey(s.makeLink))
	mux.Handle("GET "+Path+"/api/node", s.withKey(s.describeNode))
	mux.Handle("GET "+Path+"/api/files", s.withKey(s.listFiles))
	mux.Handle("POST "+Path+"/api/import", s.withKey(s.importFile))
	s.handler = http.NewCrossOriginProtection().Handler(mux)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	s.handler.ServeHTTP(w, r)
}

// endpoint returns an error only if it has not begun its answer.
type endpoint func(http.ResponseWriter, *http.Request) error

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", wire.MediaJSON)
	if err := e(w, r); err != nil {
		failure := fault.From(err)
		status, code := wire.StatusOf(failure.Kind)
		w.WriteHeader(status)
		send(w, wire.Error{Code: code, Message: failure.Message})
	}
}

func (s *Server) withKey(next endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		ctx, err := s.config.Service.Authenticate(r.Context(), r.Header.Get("Authorization"))
		if err != nil {
			return err
		}
		return next(w, r.WithContext(ctx))
	}
}

// send writes a line of JSON.
func send(w http.ResponseWriter, value any) {
	_ = json.NewEncoder(w).Encode(value) // fails only if the client has gone
}
