package rest

import (
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

type handler func(*call) error

// methods holds the handlers of one path.
type methods map[string]handler

// Server is an http.Handler.
type Server struct {
	service *api.Service
	logger  *slog.Logger
	routes  map[string]methods
}

const containerRoute = "/dbs/*/colls/*"

// New returns the REST adapter of a service.
func New(service *api.Service, logger *slog.Logger) *Server {
	s := &Server{service: service, logger: logger}
	s.routes = map[string]methods{
		"/healthz":                 {"GET": s.health, "HEAD": s.health},
		"/status":                  {"GET": s.status},
		"/flush":                   {"POST": s.flushAll},
		"/sql":                     {"POST": s.sql},
		"/backup":                  {"GET": s.backup},
		"/cluster":                 {"GET": s.cluster},
		"/invitation":              {"GET": s.invite},
		"/members":                 {"POST": s.admitMember},
		"/members/*":               {"DELETE": s.removeMember},
		"/leader":                  {"PUT": s.transferLeadership},
		"/keys":                    {"GET": s.listKeys, "POST": s.createKey},
		"/keys/*":                  {"GET": s.readKey, "DELETE": s.revokeKey},
		"/keys/*/rotate":           {"POST": s.rotateKey},
		"/dbs":                     {"GET": s.listDatabases, "POST": s.createDatabase},
		"/dbs/*":                   {"GET": s.readDatabase, "DELETE": s.dropDatabase},
		"/dbs/*/colls":             {"GET": s.listContainers, "POST": s.createContainer},
		containerRoute:             {"GET": s.readContainer, "PUT": s.replaceContainer, "DELETE": s.dropContainer},
		containerRoute + "/undrop": {"POST": s.undropContainer},
		containerRoute + "/docs":   {"GET": s.listDocuments, "POST": s.postDocuments},
		containerRoute + "/docs/*": {"GET": s.readDocument, "PUT": s.replaceDocument, "DELETE": s.deleteDocument},
		containerRoute + "/schema": {"GET": s.readSchema, "POST": s.changeSchema},
		containerRoute + "/import": {"POST": s.importDocuments},
		containerRoute + "/export": {"GET": s.exportDocuments},
		containerRoute + "/flush":  {"POST": s.flushContainer},
		containerRoute + "/purge":  {"POST": s.purge},
		containerRoute + "/feed":   {"GET": s.readFeed},

		containerRoute + "/groups":               {"GET": s.listGroups},
		containerRoute + "/groups/*":             {"DELETE": s.deleteGroup},
		containerRoute + "/groups/*/acknowledge": {"POST": s.acknowledge},
		containerRoute + "/groups/*/reset":       {"POST": s.resetGroup},
	}
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{w: w, r: r, ctx: r.Context(), service: s.service}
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
	if c.route != "/healthz" {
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
		return handle(c)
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
