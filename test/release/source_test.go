//go:build interop

package release_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/suite"
)

const clientProgram = `package main

import (
	"context"
	"fmt"
	"os"

	"github.com/freshetdb/freshet/api/client"
)

func main() {
	ctx := context.Background()
	c, err := client.Connect(ctx, client.Config{Addresses: os.Args[1:2], Key: os.Args[2]})
	if err != nil {
		panic(err)
	}
	defer c.Close()
	_, err = client.ContainerOf[map[string]any](c, "shop", "orders").Create(ctx, map[string]any{"id": "from afar"})
	fmt.Println("error:", err)
}
`

// The clone has what is committed, and nothing that only lies in the checkout.
func TestFreshClone(t *testing.T) {
	t.Parallel()
	origin, err := filepath.Abs(checkout)
	expect.NoError(t, err)
	dir := t.TempDir()
	run(t, dir, "git", "clone", "--quiet", "--depth", "1", "file://"+origin, "freshet")

	t.Run("go install", func(t *testing.T) {
		run(t, filepath.Join(dir, "freshet"), "GOBIN="+dir+"/bin", "go", "install", "./cmd/freshet")
		wantDemoAndConsole(t, dir+"/bin/freshet")
	})
	t.Run("client in another module", func(t *testing.T) {
		app := filepath.Join(dir, "app")
		writeFiles(t, app, map[string]string{"main.go": clientProgram})
		run(t, app, "go", "mod", "init", "example.com/app")
		run(t, app, "go", "mod", "edit", "-replace", "github.com/freshetdb/freshet=../freshet")
		run(t, app, "go", "mod", "tidy")
		run(t, app, "CGO_ENABLED=0", "go", "build")
		if linked := run(t, app, "go", "list", "-deps") + read(t, app, "go.mod"); strings.Contains(linked, "duckdb") {
			t.Errorf("the client brings DuckDB along:\n%s", linked)
		}
		n := suite.Start(t, binary)
		n.CreateContainer("shop", `{"id":"orders"}`)
		wantAll(t, run(t, app, "./app", n.Addresses["grpc"], n.Key), "error: <nil>")
		n.WantSQL("SELECT id FROM shop.orders", `[["from afar"]]`)
	})
}
