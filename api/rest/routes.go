package rest

import "maps"

type handler func(*call) error

// methods holds the handlers of one path.
type methods map[string]handler

// routes holds the methods of paths, in which * stands for an id. Ids are every second segment.
type routes map[string]methods

const containerRoute = "/dbs/*/colls/*"

func (s *Server) allRoutes() routes {
	all := routes{}
	for _, some := range []routes{
		s.accountRoutes(),
		s.catalogRoutes(),
		s.offerRoutes(),
		s.rangeRoutes(),
		s.unsupportedRoutes(),
		s.documentRoutes(),
		s.feedRoutes(),
		s.lakeRoutes(),
		s.nodeRoutes(),
		s.sqlRoutes(),
	} {
		maps.Copy(all, some)
	}
	return all
}

func (s *Server) catalogRoutes() routes {
	return routes{
		"/dbs":                     {"GET": s.listDatabases, "POST": s.createDatabase},
		"/dbs/*":                   {"GET": s.readDatabase, "DELETE": s.dropDatabase},
		"/dbs/*/colls":             {"GET": s.listContainers, "POST": s.createContainer},
		containerRoute:             {"GET": s.readContainer, "PUT": s.replaceContainer, "DELETE": s.dropContainer},
		containerRoute + "/undrop": {"POST": s.undropContainer},
	}
}

func (s *Server) feedRoutes() routes {
	return routes{
		containerRoute + "/feed":                 {"GET": s.readFeed},
		containerRoute + "/groups":               {"GET": s.listGroups},
		containerRoute + "/groups/*":             {"DELETE": s.deleteGroup},
		containerRoute + "/groups/*/acknowledge": {"POST": s.acknowledge},
		containerRoute + "/groups/*/reset":       {"POST": s.resetGroup},
	}
}

func (s *Server) lakeRoutes() routes {
	return routes{
		"/flush":                   {"POST": s.flushAll},
		containerRoute + "/schema": {"GET": s.readSchema, "POST": s.changeSchema},
		containerRoute + "/import": {"POST": s.importDocuments},
		containerRoute + "/export": {"GET": s.exportDocuments},
		containerRoute + "/flush":  {"POST": s.flushContainer},
		containerRoute + "/purge":  {"POST": s.purge},
	}
}

func (s *Server) nodeRoutes() routes {
	return routes{
		"/healthz":       {"GET": s.health, "HEAD": s.health},
		"/metrics":       {"GET": s.metrics},
		"/status":        {"GET": s.status},
		"/backup":        {"GET": s.backup},
		"/cluster":       {"GET": s.cluster},
		"/invitation":    {"GET": s.invite},
		"/members":       {"POST": s.admitMember},
		"/members/*":     {"DELETE": s.removeMember},
		"/leader":        {"PUT": s.transferLeadership},
		"/keys":          {"GET": s.listKeys, "POST": s.createKey},
		"/keys/*":        {"GET": s.readKey, "DELETE": s.revokeKey},
		"/keys/*/rotate": {"POST": s.rotateKey},
	}
}
