package system

import "github.com/freshetdb/freshet/api/restclient"

// Sibling names another container, over the same connections.
func (r *REST) Sibling(container string) *REST {
	sibling := *r
	sibling.path = restclient.ContainerPath(Database, container) + "/docs"
	return &sibling
}
