import type { JSX } from "preact";
import type { Entry } from "../api/catalog.ts";
import { type Column, systemRows } from "../api/sql.ts";
import { EntryHeader } from "../shell/ContainerFrame.tsx";
import { useLoaded } from "../ui/hooks.ts";
import { Await, Card } from "../ui/layout.tsx";
import { Table } from "../ui/Table.tsx";

const columnsOf = 'SELECT name, type FROM sys.table_columns WHERE database = ? AND "table" = ? ORDER BY position';

/** A view or an external table. */
export function Definition({ entry }: { entry: Entry }): JSX.Element {
  const loaded = useLoaded(() => systemRows<Column>(columnsOf, entry.database, entry.name));
  return (
    <>
      <EntryHeader entry={entry} />
      <div class="cards">
        {entry.definition && (
          <Card title="Definition">
            <pre class="snippet">{entry.definition}</pre>
          </Card>
        )}
        <Card title="Columns">
          <Await loaded={loaded}>
            {(rows) => (
              <Table
                rows={rows}
                empty="No columns are known."
                columns={[
                  { title: "Name", look: "code", cell: (column) => column.name },
                  { title: "Type", look: "code", cell: (column) => column.type },
                ]}
              />
            )}
          </Await>
        </Card>
      </div>
    </>
  );
}
