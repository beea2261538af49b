package system

import (
	"context"
	"fmt"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Slot is a logical replication slot on one table. The server needs wal_level=logical.
type Slot struct{ table *Table }

// Publish makes a slot that holds the table's changes from now on.
func (t *Table) Publish(ctx context.Context) (Slot, error) {
	return Slot{t}, t.postgres.Exec(ctx, fmt.Sprintf("CREATE PUBLICATION %s FOR TABLE %[1]s", t.name),
		fmt.Sprintf("SELECT pg_create_logical_replication_slot('%s', 'pgoutput')", t.name))
}

// Decode streams the slot's first inserts and updates to receive. It confirms none, so each call gets the same ones.
func (s Slot) Decode(ctx context.Context, count int, receive func(id string, document []byte)) error {
	connection, err := pgconn.Connect(ctx, s.table.postgres.url+"&replication=database")
	if err != nil {
		return err
	}
	defer connection.Close(ctx)
	defer context.AfterFunc(ctx, func() { connection.Conn().Close() })()
	options := pglogrepl.StartReplicationOptions{PluginArgs: []string{"proto_version '1'", "publication_names '" + s.table.name + "'"}}
	if err := pglogrepl.StartReplication(ctx, connection, s.table.name, 0, options); err != nil {
		return err
	}
	for count > 0 {
		message, err := connection.Frontend().Receive()
		if err != nil {
			return err
		}
		row, err := changedRow(message)
		if err != nil {
			return err
		}
		if row != nil {
			receive(string(row.Columns[0].Data), row.Columns[1].Data)
			count--
		}
	}
	return nil
}

// changedRow returns nil for a message that is no insert or update.
func changedRow(message pgproto3.BackendMessage) (*pglogrepl.TupleData, error) {
	if failure, ok := message.(*pgproto3.ErrorResponse); ok {
		return nil, pgconn.ErrorResponseToPgError(failure)
	}
	copied, ok := message.(*pgproto3.CopyData)
	if !ok || copied.Data[0] != pglogrepl.XLogDataByteID {
		return nil, nil
	}
	record, err := pglogrepl.ParseXLogData(copied.Data[1:])
	if err != nil {
		return nil, err
	}
	change, err := pglogrepl.Parse(record.WALData)
	switch change := change.(type) {
	case *pglogrepl.InsertMessage:
		return change.Tuple, nil
	case *pglogrepl.UpdateMessage:
		return change.NewTuple, nil
	}
	return nil, err
}
