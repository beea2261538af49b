package rest

import (
	"bytes"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// Server is an http.Handler.
type Server struct {
	service *api.Service
	logger  *slog.Logger
	routes  routes
	mounts  []Mount
	buffers sync.Pool
}

// Mount gives a path, and all below it, to another handler. That handler sees the whole path, and checks keys itself.
type Mount struct {
	Path    string // such as /console, with no slash at the end
	Handler http.Handler
}

func (m Mount) covers(path string) bool {
	below, ok := strings.CutPrefix(path, m.Path)
	return ok && (below == "" || below[0] == '/')
}

// New returns the REST adapter of a service.
func New(service *api.Service, logger *slog.Logger, mounts ...Mount) *Server {
	s := &Server{service: service, logger: logger, mounts: mounts}
	s.routes = s.allRoutes()
	s.buffers.New = func() any { return bytes.NewBuffer(make([]byte, 0, bufferBytes)) }
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for _, mount := range s.mounts {
		if mount.covers(r.URL.Path) {
			mount.Handler.ServeHTTP(w, r)
			return
		}
	}
	c := &call{w: w, r: r, ctx: r.Context(), service: s.service, buffers: &s.buffers}
	defer c.release()
	w.Header()[wire.HeaderRequestCharge] = []string{"1"}
	w.Header()[wire.HeaderActivityID] = []string{uuid.NewString()}
	if err := s.dispatch(c); err != nil {
		failure := fault.From(err)
		_, clientLeft := errors.AsType[*net.OpError](err)
		if failure.Kind == fault.Internal && r.Context().Err() == nil && !clientLeft {
			s.logger.Error("request failed", "method", r.Method, "route", c.route, "error", err)
		}
		c.fail(failure)
	}
}

func (s *Server) dispatch(c *call) error {
	if err := c.parsePath(); err != nil {
		return err
	}
	if c.route != "/healthz" && c.route != addressesRoute {
		if err := c.admit(); err != nil {
			return err
		}
	}
	route, known := s.routes[c.route]
	if !known {
		return fault.New(fault.NotFound, "there is no path %s: documents are at /dbs/{db}/colls/{container}/docs/{id}, and SQL is at /sql",
			c.r.URL.EscapedPath())
	}
	if handle := route[c.r.Method]; handle != nil {
		return c.blameStaleContainer(handle(c))
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(route)), ", ")
	c.w.Header().Set("Allow", allowed)
	return c.sendValue(http.StatusMethodNotAllowed, wire.Error{
		Code: "MethodNotAllowed", Message: c.r.URL.EscapedPath() + " takes " + allowed + ", and not " + c.r.Method,
	})
}

// parsePath splits a path into its route and its ids, which are every second segment. http.ServeMux would redirect
// on doubled slashes, which SDKs send, and on the ids "." and "..".
func (c *call) parsePath() error {
	route, position := make([]byte, 0, 64), 0
	for segment := range strings.FieldsFuncSeq(c.r.URL.EscapedPath(), func(r rune) bool { return r == '/' }) {
		if position%2 == 1 && position/2 < len(c.ids) {
			id, err := url.PathUnescape(segment)
			if err != nil {
				return fault.New(fault.Invalid, "the path is not valid: %v", err)
			}
			c.ids[position/2], segment = id, "*"
		}
		route = append(append(route, '/'), segment...)
		position++
	}
	c.route = string(route)
	return nil
}
