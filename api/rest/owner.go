package rest

import (
	"errors"
	"net/url"
	"strings"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

const substatusStaleContainer = 1024

func (c *call) withinContainer() bool { return strings.HasPrefix(c.route, containerRoute+"/") }

// checkIntendedContainer tells an SDK that the container it knows has been made anew, perhaps with another partition
// key. The SDK then reads the definition again, and retries.
func (c *call) checkIntendedContainer() error {
	intended := c.header(wire.HeaderIntendedContainer)
	if intended == "" || !c.withinContainer() {
		return nil
	}
	if known := c.service.KnownContainer(c.context(), c.container()); known != nil && known.RID() == intended {
		return nil
	}
	current, err := c.service.CurrentContainer(c.context(), c.container())
	if err != nil || current.RID() == intended {
		return err
	}
	return fault.New(fault.Invalid, "%s has been dropped and made again since the client read its definition", current).
		WithSubstatus(substatusStaleContainer)
}

// blameStaleContainer looks again after a refusal, since the node may have learnt of the successor only on the way.
func (c *call) blameStaleContainer(err error) error {
	if errors.Is(err, fault.NotFound) || errors.Is(err, fault.Invalid) {
		if stale := c.checkIntendedContainer(); stale != nil && fault.From(stale).Substatus == substatusStaleContainer {
			return stale
		}
	}
	return err
}

// substatusOf does not call a missing container a missing parent when it is itself what was asked for.
func (c *call) substatusOf(failure *fault.Error) int {
	if failure.Substatus == fault.SubstatusParentMissing && c.route == containerRoute && c.service.KnownDatabase(c.ctx, c.database()) != nil {
		return 0
	}
	return failure.Substatus
}

// setOwnerHeaders sets the session token and, for an SDK, the rid and the path of what holds the resource. SDKs file
// tokens under those, and Java makes a container's own path from them.
func (c *call) setOwnerHeaders() {
	var container *docstore.Container
	if c.withinContainer() {
		container = c.service.KnownContainer(c.context(), c.container())
	}
	header := c.w.Header()
	header[wire.HeaderSessionToken] = []string{c.service.SessionTokenFor(container)}
	switch {
	case !c.signed:
	case container != nil:
		header.Set(wire.HeaderContentPath, container.RID())
		header.Set(wire.HeaderAltContentPath, "dbs/"+url.PathEscape(container.Database)+"/colls/"+url.PathEscape(container.Name))
	case c.route == containerRoute || c.route == "/dbs/*/colls":
		if db := c.service.KnownDatabase(c.context(), c.database()); db != nil {
			header.Set(wire.HeaderContentPath, db.RID())
			header.Set(wire.HeaderAltContentPath, "dbs/"+url.PathEscape(db.Name))
		}
	}
}
