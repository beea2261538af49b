package node

import (
	"maps"
	"slices"

	"github.com/freshetdb/freshet/api/console"
	"github.com/freshetdb/freshet/api/rest"
)

func (n *Node) mountConsole() rest.Mount {
	n.console = console.New(console.Config{
		Service: n.Service, Sources: n.parts.Sources, Engines: slices.Sorted(maps.Keys(n.parts.Engines)), PGAddress: n.PGAddress,
		Logger: n.config.Logger, ScratchDir: n.parts.CacheDir,
	})
	return rest.Mount{Path: console.Path, Handler: n.console}
}

// ConsoleLink returns a new URL that signs one browser in with the node's key, within console.LinkLifetime.
func (n *Node) ConsoleLink() string { return n.URL + n.console.SignInLink(n.Key) }
