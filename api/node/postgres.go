package node

import (
	"context"
	"net"
	"sync"

	"github.com/freshetdb/freshet/api/pgwire"
)

func (n *Node) servePostgres(listener net.Listener) {
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { pgwire.New(n.Service, n.tls, n.config.Logger).Serve(ctx, listener, shutdownGrace) })
	n.onClose(func() error {
		stop()
		serving.Wait()
		return nil
	})
}
