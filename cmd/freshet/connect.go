package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/internal/shellword"
)

const defaultHTTPAddress = "127.0.0.1:8081"

func nodeURL() string { return cmp.Or(os.Getenv("FRESHET_URL"), "http://"+defaultHTTPAddress) }

// connect returns a client of the node that the environment names, or else of the local node on the defaults.
func connect() (*restclient.Client, error) {
	address := nodeURL()
	key := strings.TrimSpace(os.Getenv("FRESHET_KEY"))
	if key == "" {
		key = awaitLocalKey(address)
	}
	client, err := restclient.Dial(address, key)
	if err != nil {
		return nil, misuse(fmt.Errorf("FRESHET_URL: %w", err))
	}
	return client, nil
}

func connectToContainer(name string) (restclient.Container, error) {
	database, container, err := splitName(name)
	if err != nil {
		return restclient.Container{}, err
	}
	client, err := connect()
	return client.Container(database, container), err
}

// call makes one request of that node.
func call(command *cobra.Command, method, path string, in, out any) error {
	client, err := connect()
	if err != nil {
		return err
	}
	return client.Call(command.Context(), method, path, in, out)
}

// callContainer makes one request of a path under the container called DB.CONTAINER.
func callContainer(command *cobra.Command, name, method, path string, in, out any) error {
	database, container, err := splitName(name)
	if err != nil {
		return err
	}
	return call(command, method, restclient.ContainerPath(database, container)+path, in, out)
}

// splitName reads DB.CONTAINER. As in SQL, double quotes protect a dot in the database's name.
func splitName(name string) (database, container string, err error) {
	reader := csv.NewReader(strings.NewReader(name))
	reader.Comma, reader.LazyQuotes = '.', true
	parts, err := reader.Read()
	if err != nil || len(parts) < 2 || parts[0] == "" || parts[1] == "" {
		return "", "", misuse(fmt.Errorf("%q does not name a container: write DB.CONTAINER, as in shop.orders", name))
	}
	return parts[0], strings.Join(parts[1:], "."), nil
}

// commandName spells a container's name for a command that the user may paste.
func commandName(database, container string) string {
	return shellword.Quote(joinName(database, container))
}

// joinName is the inverse of splitName.
func joinName(database, container string) string {
	var name strings.Builder
	writer := csv.NewWriter(&name)
	writer.Comma = '.'
	_ = writer.WriteAll([][]string{{database, container}}) // a Builder takes every write
	return strings.TrimSuffix(name.String(), "\n")
}
