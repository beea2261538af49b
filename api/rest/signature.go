package rest

import (
	"context"
	"strings"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/resourceid"
)

func (c *call) authenticate() (context.Context, error) {
	authorization := c.header("Authorization")
	if c.signed = auth.IsSigned(authorization); !c.signed {
		return c.service.Authenticate(c.ctx, authorization)
	}
	return c.service.AuthenticateSigned(c.ctx, auth.SignedRequest{
		Authorization: authorization, Method: c.r.Method, Resources: c.signedResources(),
		MSDate: c.header(wire.HeaderDate), Date: c.header("Date"),
	})
}

// signedResources lists what the SDKs sign for the call's path: the last type in it, and the path up to the last id.
func (c *call) signedResources() []auth.Resource {
	if c.route == "" {
		return []auth.Resource{{}}
	}
	segments := strings.Split(c.route[1:], "/")
	for i := 1; i < len(segments) && i/2 < len(c.ids); i += 2 {
		segments[i] = c.ids[i/2]
	}
	types := []string{segments[(len(segments)-1)&^1]}
	segments = segments[:len(segments)&^1]
	if c.route == containerRoute+"/operations/*" {
		types, segments = []string{"partitionkey", "colls"}, segments[:4]
	}
	var resources []auth.Resource
	for _, kind := range types {
		resources = append(resources, auth.Resource{Type: kind, Link: strings.Join(segments, "/")})
		if len(segments) > 0 && (segments[0] == "offers" || c.byRID()) {
			resources = append(resources, auth.Resource{Type: kind, Link: strings.ToLower(segments[len(segments)-1])})
		}
	}
	return resources
}

// byRID reports whether the path is made of rids, as a _self link is. Like the SDKs, it judges by the database's.
func (c *call) byRID() bool {
	return resourceid.IsDatabase(c.database()) && strings.HasPrefix(c.route, "/dbs/")
}
