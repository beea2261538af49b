import type { JSX } from "preact";
import { request } from "../api/http.ts";
import { listQueries, ownMark, type Query } from "../api/queries.ts";
import { Button } from "../ui/controls.tsx";
import { bytes, clock, duration } from "../ui/format.ts";
import { useAction, useLoaded } from "../ui/hooks.ts";
import { Await, Badge, Card, Problem } from "../ui/layout.tsx";
import { Table, type TableColumn } from "../ui/Table.tsx";

const tones = { queued: "warn", running: "info", finished: "good", failed: "bad", cancelled: undefined } as const;
const shownEnded = 8;

function isActive({ state }: Query): boolean {
  return state === "queued" || state === "running";
}

async function readQueries(): Promise<Query[]> {
  const all = (await listQueries()).sort((a, b) => Date.parse(b.started) - Date.parse(a.started));
  return [
    ...all.filter(isActive),
    ...all.filter((query) => !isActive(query) && !query.sql.startsWith(ownMark)).slice(0, shownEnded),
  ];
}

export function Queries(): JSX.Element {
  const loaded = useLoaded(readQueries, { everyMs: 2000 });
  const action = useAction();
  const cancel = ({ id }: Query): Promise<void> => request(`/queries/${id}`, { method: "DELETE" }).then(loaded.reload);
  const columns: TableColumn<Query>[] = [
    { title: "State", cell: ({ state }) => <Badge tone={tones[state]}>{state}</Badge> },
    { title: "Statement", look: "code", cell: ({ sql, error }) => <span title={error ?? sql}>{sql}</span> },
    { title: "From", cell: ({ key, via }) => <Badge>{`${key} · ${via}`}</Badge> },
    { title: "Started", cell: ({ started }) => clock(started) },
    { title: "Time", look: "number", cell: ({ elapsedMs }) => duration(elapsedMs / 1000) },
    { title: "Processed", look: "number", cell: ({ bytesProcessed }) => bytes(bytesProcessed) },
    {
      title: "Cancel",
      look: "actions",
      cell: (query) => isActive(query) && <Button label="Cancel" onClick={() => action.run(() => cancel(query))} />,
    },
  ];
  return (
    <Card title="Running and recent queries">
      <Problem text={action.error} />
      <Await loaded={loaded}>
        {(rows) => <Table rows={rows} columns={columns} empty="This node has run no SQL yet." />}
      </Await>
    </Card>
  );
}
