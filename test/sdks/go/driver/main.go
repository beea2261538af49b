// Command driver is the benchmark's driver of the Go SDK: see ../../doc.go.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/data/azcosmos"
)

type request struct {
	Operation, ID, Query string
	Document             json.RawMessage
	PageSize             int32
}

func main() {
	if err := serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context) error {
	var options azcosmos.ClientOptions
	options.Telemetry.Disabled, options.EnableContentResponseOnWrite = true, true
	client, err := azcosmos.NewClientFromConnectionString("AccountEndpoint="+os.Getenv("COSMOS_ENDPOINT")+";AccountKey="+os.Getenv("COSMOS_KEY")+";", &options)
	if err != nil {
		return err
	}
	container, err := client.NewContainer(os.Getenv("COSMOS_DATABASE"), os.Getenv("COSMOS_CONTAINER"))
	if err != nil {
		return err
	}
	for requests, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); requests.More(); {
		var next request
		if err := requests.Decode(&next); err != nil {
			return err
		}
		start := time.Now()
		documents, err := perform(ctx, container, next)
		took := time.Since(start)
		if err != nil {
			return err
		}
		if err := answers.Encode(map[string]any{"nanoseconds": took, "documents": documents}); err != nil {
			return err
		}
	}
	return nil
}

func perform(ctx context.Context, container *azcosmos.ContainerClient, r request) (documents []json.RawMessage, err error) {
	switch key := azcosmos.NewPartitionKeyString(r.ID); r.Operation {
	case "read":
		item, err := container.ReadItem(ctx, key, r.ID, nil)
		return []json.RawMessage{item.Value}, err
	case "upsert":
		item, err := container.UpsertItem(ctx, key, r.Document, nil)
		return []json.RawMessage{item.Value}, err
	}
	for pager := container.NewQueryItemsPager(r.Query, azcosmos.NewPartitionKey(), &azcosmos.QueryOptions{PageSizeHint: r.PageSize}); pager.More(); {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			documents = append(documents, item)
		}
	}
	return documents, nil
}
