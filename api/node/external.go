package node

import (
	"context"
	"path/filepath"

	"github.com/freshetdb/freshet/query/external"
)

func (n *Node) openSources(ctx context.Context) (err error) {
	n.parts.Sources, err = external.Open(ctx, external.Config{
		Sources: n.config.External, Private: []string{n.data.dir, n.Lake}, OpenURL: n.config.OpenLakeURL,
		CacheDir: filepath.Join(n.parts.CacheDir, "external"), CacheBytes: n.config.LakeCacheBytes,
	})
	if err == nil {
		n.onClose(n.parts.Sources.Close)
	}
	return err
}
