import { HardDriveDownload, Play } from "lucide-preact";
import type { JSX } from "preact";
import { type Entry, refreshContainers } from "../api/catalog.ts";
import { request } from "../api/http.ts";
import { containerPath, firstQuery, sqlName } from "../api/names.ts";
import { systemRows } from "../api/sql.ts";
import { openQuery } from "../sql/workspace.ts";
import { Button } from "../ui/controls.tsx";
import { bytes, count, moment } from "../ui/format.ts";
import { type Loaded, useAction, useLoaded } from "../ui/hooks.ts";
import { Await, Badge, Card, Figure, Problem } from "../ui/layout.tsx";
import { Table, type TableColumn } from "../ui/Table.tsx";

interface Version {
  version: number;
  time: string;
  operation: string;
  position: number;
}

interface LakeFile {
  file: string;
  in_lake: boolean;
  rows: number;
  deleted_rows: number;
  bytes: number;
}

const listed = 200;

const fileColumns: TableColumn<LakeFile>[] = [
  {
    title: "File",
    look: "code",
    cell: ({ file, in_lake }) => (in_lake ? file.split("/").at(-1) : <Badge tone="info">recent changes</Badge>),
  },
  { title: "Rows", look: "number", cell: (file) => count(file.rows) },
  { title: "Deleted", look: "number", cell: (file) => count(file.deleted_rows) },
  { title: "Size", look: "number", cell: (file) => bytes(file.bytes) },
];

/** Reads a container's part of a system view, again whenever its table has a new version. */
function useView<Row>(container: Entry, view: string, order: string): Loaded<Row[]> {
  const sql = `SELECT * FROM ${view} WHERE database = ? AND container = ? ORDER BY ${order} LIMIT ${listed}`;
  return useLoaded(() => systemRows<Row>(sql, container.database, container.name), {
    whenever: container.status?.lakeVersion,
  });
}

export function Lake({ container }: { container: Entry }): JSX.Element | null {
  const versions = useView<Version>(container, "sys.history", "version DESC");
  const files = useView<LakeFile>(container, "sys.files", "bytes DESC");
  const action = useAction();
  const { status } = container;
  if (!status) return null;
  const flush = (): Promise<void> =>
    request(`${containerPath(container)}/flush`, { method: "POST" }).then(refreshContainers);
  const query = ({ version }: Version): void =>
    openQuery(firstQuery(`${sqlName(container)} AT (VERSION => ${version})`));
  const versionColumns: TableColumn<Version>[] = [
    { title: "Version", cell: ({ version }) => version },
    { title: "Committed", cell: ({ time }) => moment(time) },
    { title: "Operation", cell: ({ operation }) => <Badge>{operation.toLowerCase()}</Badge> },
    { title: "Up to change", look: "number", cell: ({ position }) => count(position) },
    {
      title: "Query",
      look: "actions",
      cell: (row) => (
        <Button look="quiet" icon={Play} label={`Query version ${row.version}`} onClick={() => query(row)} />
      ),
    },
  ];
  return (
    <>
      <div class="toolbar">
        <code class="muted spacer">{status.location}</code>
        <Button label="Sync now" icon={HardDriveDownload} onClick={() => action.run(flush)} />
      </div>
      <Problem text={action.error || status.cause} />
      <div class="cards two">
        <div class="figures">
          <Figure label="Delta version" value={status.lakeVersion < 0 ? "None yet" : count(status.lakeVersion)} />
          <Figure label="Files" value={count(status.lakeFiles)} />
          <Figure label="Size" value={bytes(status.lakeBytes)} />
          <Figure
            label="Not yet in the lake"
            value={status.sync ? count(status.lagChanges, "change") : "Sync is off"}
          />
        </div>
        <Card title="Latest versions">
          <Await loaded={versions}>
            {(rows) => <Table rows={rows} columns={versionColumns} empty="The first write makes the table." />}
          </Await>
        </Card>
        <Card title="Largest files">
          <Await loaded={files}>
            {(rows) => <Table rows={rows} columns={fileColumns} empty="The table has no files." />}
          </Await>
        </Card>
      </div>
    </>
  );
}
