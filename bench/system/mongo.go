package system

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
	"golang.org/x/sync/errgroup"
)

// FindMongo looks on PATH.
func FindMongo(ctx context.Context) (Peer, error) {
	peer, err := findPeer(ctx, "install MongoDB: `conda install -c conda-forge mongodb`, or its makers' `mongodb-org-server` package", "mongod", "--version")
	peer.Version = strings.Replace(peer.Version, "db version v", "MongoDB ", 1)
	return peer, err
}

// Mongo is a running MongoDB, which answers a write once it is in the journal on disk.
type Mongo struct {
	dir       string
	server    *server
	pool, few *mongo.Client
}

// StartMongo starts a standalone server in a new folder under parent. Like PostgreSQL it takes no checkpoint in a turn.
func StartMongo(ctx context.Context, peer Peer, parent string, connections int) (_ *Mongo, err error) {
	m := &Mongo{}
	if m.dir, err = os.MkdirTemp(parent, "mongo"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			m.Close()
		}
	}()
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(addresses[0])
	command := exec.Command(peer.Path, "--dbpath", m.dir, "--bind_ip", host, "--port", port, "--nounixsocket", "--quiet",
		"--syncdelay", "3600", "--slowms", "3600000", "--setParameter", "diagnosticDataCollectionEnabled=false",
		// The newer engine, which 8.3 chooses for $group, takes six times as long over these documents.
		"--setParameter", "internalQueryFrameworkControl=forceClassicEngine")
	if m.server, err = startServer(command, filepath.Join(m.dir, "log"), nil); err != nil {
		return nil, err
	}
	if err := m.server.await(ctx, func(ctx context.Context) error { return dial(ctx, addresses[0]) }); err != nil {
		return nil, err
	}
	if m.pool, err = connectMongo(addresses[0], connections); err != nil {
		return nil, err
	}
	m.few, err = connectMongo(addresses[0], FewConnections)
	return m, err
}

func dial(ctx context.Context, address string) error {
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return connection.Close()
}

func connectMongo(address string, connections int) (*mongo.Client, error) {
	return mongo.Connect(options.Client().SetHosts([]string{address}).SetDirect(true).SetWriteConcern(writeconcern.Journaled()).
		SetMinPoolSize(uint64(connections)).SetMaxPoolSize(uint64(connections)))
}

// CPU implements measure.System.
func (m *Mongo) CPU() time.Duration { return cpuOf(m.server.pid()) }

// Settle implements measure.System.
func (m *Mongo) Settle(ctx context.Context) error { return quiesce(ctx, m, m.dir) }

// Close kills the server and removes its data.
func (m *Mongo) Close() {
	for _, client := range []*mongo.Client{m.pool, m.few} {
		if client != nil {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			_ = client.Disconnect(ctx) // the server ends next
			cancel()
		}
	}
	if m.server != nil {
		m.server.end(syscall.SIGKILL)
	}
	_ = os.RemoveAll(m.dir) // the caller removes the parent too
}

// Collection is a MongoDB collection. It is an Editor whose documents are BSON, as AppendBSON makes it.
type Collection struct {
	mongo      *Mongo
	collection *mongo.Collection
}

// Collection names a collection, which need not exist.
func (m *Mongo) Collection(name string) *Collection {
	return &Collection{m, m.pool.Database(Database).Collection(name)}
}

// ThroughFew returns the collection as seen through the pool of FewConnections.
func (c *Collection) ThroughFew() *Collection {
	return &Collection{c.mongo, c.mongo.few.Database(Database).Collection(c.collection.Name())}
}

// Load fills the collection, and takes a checkpoint.
func (c *Collection) Load(ctx context.Context, size int, document func(n int) []byte) error {
	const batchSize = 1000
	group, loading := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for first := 0; first < size; first += batchSize {
		group.Go(func() error {
			var batch []bson.Raw
			for n := first; n < min(first+batchSize, size); n++ {
				batch = append(batch, document(n))
			}
			_, err := c.collection.InsertMany(loading, batch)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return c.mongo.pool.Database("admin").RunCommand(ctx, bson.M{"fsync": 1}).Err()
}

func withID(id string) bson.Raw {
	return bson.Raw(bsoncore.NewDocumentBuilder().AppendString("_id", id).Build())
}

// Upsert implements Store.
func (c *Collection) Upsert(ctx context.Context, id string, document []byte) error {
	_, err := c.collection.ReplaceOne(ctx, withID(id), bson.Raw(document), options.Replace().SetUpsert(true))
	return err
}

// Read implements Store.
func (c *Collection) Read(ctx context.Context, id string, _ []byte) ([]byte, error) {
	return c.collection.FindOne(ctx, withID(id)).Raw()
}

// SetReference implements Editor.
func (c *Collection) SetReference(ctx context.Context, id, reference string) error {
	update := bsoncore.NewDocumentBuilder().StartDocument("$set").AppendString("payment.reference", reference).FinishDocument().Build()
	result, err := c.collection.UpdateOne(ctx, withID(id), bson.Raw(update))
	if err == nil && result.MatchedCount != 1 {
		err = fmt.Errorf("there is no document %s", id)
	}
	return err
}

// Query runs an aggregation pipeline that is written as JSON. Its results must hold only text and whole numbers.
func (c *Collection) Query(ctx context.Context, pipeline string) (answer Answer, err error) {
	var stages mongo.Pipeline
	if err := bson.UnmarshalExtJSON([]byte(pipeline), false, &stages); err != nil {
		return nil, err
	}
	cursor, err := c.collection.Aggregate(ctx, stages)
	if err != nil {
		return nil, err
	}
	var results []bson.D
	if err := cursor.All(ctx, &results); err != nil {
		return nil, err
	}
	for _, result := range results {
		var values []string
		for _, field := range result {
			values = append(values, fmt.Sprint(field.Value))
		}
		answer = append(answer, values)
	}
	return answer, nil
}
