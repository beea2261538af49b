package main

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"time"

	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/internal/orders"
	"github.com/freshetdb/freshet/test/sdks"
)

const sdkPageSize = 100

// wideSDKs makes the same requests through each Cosmos DB SDK, and as plain REST.
func (s *suite) wideSDKs(ctx context.Context) ([]measure.Row, error) {
	few := s.orders.first(fewOrders)
	freshet, err := s.startFreshet(ctx, 1, few)
	if err != nil {
		return nil, err
	}
	defer freshet.Close()
	gateway, err := freshet.Gateway(ctx, mainContainer)
	if err != nil {
		return nil, err
	}
	clients := []sdkClient{{"plain REST", gateway.Ask}}
	for _, name := range sdks.Names() {
		dir, err := os.MkdirTemp(s.scratch, name)
		if err != nil {
			return nil, err
		}
		sdk, err := sdks.Install(ctx, name, dir)
		if err != nil {
			return nil, err
		}
		driver, err := gateway.Driver(ctx, sdk)
		if err != nil {
			return nil, err
		}
		defer driver.Close()
		clients = append(clients, sdkClient{name, driver.Ask})
	}
	work := &sdkWork{versions: reviser{orders: few}, current: map[string][]byte{}}
	for n := range few.size() {
		work.current[orders.ID(n)] = few.document(n)
	}
	contest := s.brief()
	contest.WarmUp = 0
	var parts []measure.Row
	// The reads and queries show that the upserts were stored.
	for _, operation := range []string{"upsert", "read", "query"} {
		var contestants []measure.Contestant
		for _, client := range clients {
			if err := work.warmUp(client, operation); err != nil {
				return nil, fmt.Errorf("%s: %w", client.name, err)
			}
			contestants = append(contestants, work.contestant(client, operation))
		}
		results, err := contest.Run(ctx, contestants...)
		if err != nil {
			return nil, err
		}
		for _, result := range results[1:] {
			parts = append(parts, measure.Row{Name: result.Name + ", " + operation, Unit: "operations/s"}.Against(result, results[0]))
		}
	}
	row := measure.Row{
		Name: "wide-sdks", Unit: "operations/s", Target: 0.2,
		Work: "An upsert, a point read and a query for " + count(few.size()) + " documents through four Cosmos DB SDKs, one caller, geometric mean",
	}
	return []measure.Row{measure.GeometricMean(row, parts...)}, nil
}

type sdkClient struct {
	name string
	ask  func(sdks.Request) (sdks.Answer, error)
}

// sdkWork makes requests, and knows what each must return.
type sdkWork struct {
	versions reviser
	current  map[string][]byte // by id
}

// warmUp goes by a count and not by the clock, since that is how Node and Java choose what to compile.
func (w *sdkWork) warmUp(client sdkClient, operation string) (err error) {
	times := map[string]int{"upsert": 1500, "read": 500, "query": 10}[operation]
	for ; times > 0 && err == nil; times-- {
		_, err = w.perform(client, operation)
	}
	return err
}

// contestant counts only the time that the client reports, which leaves out its pipes and the checks.
func (w *sdkWork) contestant(client sdkClient, operation string) measure.Contestant {
	return measure.Contestant{Name: client.name, Turn: func(ctx context.Context, length time.Duration) (sample measure.Sample, err error) {
		var busy time.Duration
		_, err = measure.Load{Callers: 1, Operation: func(context.Context, int) error {
			took, err := w.perform(client, operation)
			sample.Latencies, busy = append(sample.Latencies, took), busy+took
			return err
		}}.Run(ctx, length)
		sample.Value = measure.Rate(len(sample.Latencies), busy).Value
		return sample, err
	}}
}

func (w *sdkWork) perform(client sdkClient, operation string) (time.Duration, error) {
	request := w.next(operation)
	answer, err := client.ask(request)
	if err == nil {
		err = w.check(request, answer)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", operation, err)
	}
	return answer.Took, err
}

func (w *sdkWork) next(operation string) sdks.Request {
	if operation == "query" {
		return sdks.Request{Operation: operation, Query: "SELECT * FROM c", PageSize: sdkPageSize}
	}
	n := rand.IntN(len(w.current))
	request := sdks.Request{Operation: operation, ID: orders.ID(n)}
	if operation == "upsert" {
		request.Document, _ = w.versions.revise(nil, n)
		w.current[request.ID] = request.Document
	}
	return request
}

// check demands the latest version of the request's order, or for a query of every order, once.
func (w *sdkWork) check(request sdks.Request, answer sdks.Answer) error {
	missing := map[string][]byte{request.ID: w.current[request.ID]}
	if request.Operation == "query" {
		missing = maps.Clone(w.current)
	}
	wanted := len(missing)
	for _, document := range answer.Documents {
		id := fastjson.GetString(document, "id")
		if !sameDocument(missing[id], document) {
			return fmt.Errorf("got %s, and not %q", document, missing[id])
		}
		delete(missing, id)
	}
	return checkRows(len(answer.Documents), wanted, nil)
}
