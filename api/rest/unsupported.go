package rest

import (
	"net/http"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// absentFeature is a kind of Cosmos DB resource that Freshet does not have.
type absentFeature struct {
	route  string
	member string // of its list
	name   string
	advice string
}

const (
	adviceOnTriggers = "do their work in a transactional batch, or in a reader of the change feed"
	adviceOnUsers    = "`freshet keys create` makes keys that are read-only, or limited to a database"
)

func (s *Server) unsupportedRoutes() routes {
	all := routes{}
	for _, feature := range []absentFeature{
		{containerRoute + "/sprocs", "StoredProcedures", "stored procedures", "use a transactional batch, or a patch with a condition"},
		{containerRoute + "/triggers", "Triggers", "triggers", adviceOnTriggers},
		{containerRoute + "/udfs", "UserDefinedFunctions", "user-defined functions", "use built-in functions or computed properties"},
		{containerRoute + "/conflicts", "Conflicts", "the conflicts feed", "all writes are in one order, so there are no conflicts"},
		{containerRoute + "/docs/*/attachments", "Attachments", "attachments", "keep the file elsewhere, and its address in the document"},
		{"/dbs/*/users", "Users", "users and permissions", adviceOnUsers},
		{"/dbs/*/users/*/permissions", "Permissions", "users and permissions", adviceOnUsers},
		{"/dbs/*/clientencryptionkeys", "ClientEncryptionKeys", "client encryption keys", "encrypt the values in the application"},
	} {
		all[feature.route] = methods{"GET": feature.list, "POST": feature.list}
		all[feature.route+"/*"] = methods{"GET": feature.refuse, "POST": feature.refuse, "PUT": feature.refuse, "DELETE": feature.refuse}
	}
	return all
}

func (f absentFeature) refuse(*call) error {
	return fault.New(fault.Invalid, "Freshet does not support %s: %s", f.name, f.advice)
}

// list answers that there are none, so that tools which walk an account go on.
func (f absentFeature) list(c *call) error {
	if c.r.Method == http.MethodPost && !c.isQuery() {
		return f.refuse(c)
	}
	var err error
	if c.withinContainer() {
		_, err = c.service.Container(c.context(), c.container())
	} else {
		_, err = c.service.Database(c.context(), c.database())
	}
	if err != nil {
		return err
	}
	return sendPage[resource](c, "", f.member, nil, "")
}

// refuseTriggers keeps a write from going ahead without the triggers that it asks for.
func (c *call) refuseTriggers() error {
	if c.r.Method != http.MethodGet && (c.header(wire.HeaderPreTriggers) != "" || c.header(wire.HeaderPostTriggers) != "") {
		return absentFeature{name: "triggers", advice: adviceOnTriggers}.refuse(c)
	}
	return nil
}
