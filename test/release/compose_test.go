//go:build interop

package release_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
)

// No container runs here. Each service's command and settings go to a process, with loopback for the network and a
// temporary folder for the volumes.
func TestComposeCommandLines(t *testing.T) {
	var compose struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
			Healthcheck struct{ Test []string }
		}
	}
	expect.NoError(t, yaml.Unmarshal([]byte(read(t, checkout, "examples/compose/compose.yaml")), &compose))
	image := strings.Fields(regexp.MustCompile(`(?m)^ENV (.*)$`).FindStringSubmatch(read(t, checkout, "Dockerfile"))[1])
	dir, key := t.TempDir(), base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 64)))

	nodes, local := map[string]*process.Node{}, []string{"/lake", filepath.Join(dir, "lake")}
	for name := range compose.Services {
		n, err := process.NewNode(binary, filepath.Join(dir, name))
		expect.NoError(t, err)
		nodes[name], local = n, append(local, name+":8081", n.Addresses["http"], name, "127.0.0.1")
	}
	for name, service := range compose.Services {
		n := nodes[name]
		n.Key, n.Env = key, append(n.Env, image...)
		for setting, value := range service.Environment {
			n.Env = append(n.Env, setting+"="+regexp.MustCompile(`^\$\{FRESHET_KEY:.*`).ReplaceAllString(value, key))
		}
		for _, word := range service.Command[1:] {
			n.Flags = append(n.Flags, strings.NewReplacer(local...).Replace(word))
		}
		t.Cleanup(n.Kill)
	}
	for round := range 2 {
		for _, n := range nodes {
			expect.NoError(t, n.Launch())
		}
		for name, n := range nodes {
			expect.EventuallyNoError(t, name+" is healthy", func() error {
				members, err := process.Output(n.Command(t.Context(), compose.Services[name].Healthcheck.Test[2:]...))
				if err != nil || strings.Count(members, "voter") != 2 {
					return errors.Join(err, fmt.Errorf("%s\n%s", members, n.Log()))
				}
				return nil
			})
		}
		load := nodes["node2"].Command(t.Context(), "import", "shop.orders")
		load.Stdin = strings.NewReader(fmt.Sprintf(`{"id":"%d"}`, round))
		_, err := process.Output(load)
		expect.NoError(t, err)
		counted, err := process.Output(nodes["node3"].Command(t.Context(), "sql", "--format", "json", "SELECT count(*) AS n FROM shop.orders"))
		expect.NoError(t, err)
		wantAll(t, counted, fmt.Sprintf(`{"n":%d}`, round+1))
		for _, n := range nodes {
			expect.NoError(t, n.Stop())
		}
	}
}
