import { Play } from "lucide-preact";
import type { JSX } from "preact";
import { report } from "../api/http.ts";
import { firstQuery, sqlString } from "../api/names.ts";
import { openQuery } from "../sql/workspace.ts";
import { Button } from "../ui/controls.tsx";
import { bytes, count } from "../ui/format.ts";
import { useLoaded } from "../ui/hooks.ts";
import { Await, Badge, PageHeader } from "../ui/layout.tsx";
import { Table } from "../ui/Table.tsx";

interface Listing {
  files: { name: string; bytes: number }[];
  more: boolean;
}

/** The files of a data source. */
export function Source({ name }: { name: string }): JSX.Element {
  const loaded = useLoaded(() => report<Listing>(`api/files?${new URLSearchParams({ source: name })}`));
  const query = (file: string): void =>
    openQuery(firstQuery(`OPENROWSET(BULK ${sqlString(file)}, DATA_SOURCE = ${sqlString(name)})`));
  return (
    <>
      <PageHeader title={name}>
        <Badge>data source</Badge>
      </PageHeader>
      <Await loaded={loaded}>
        {({ files, more }) => (
          <>
            <Table
              rows={files}
              empty="This source has no Parquet, CSV or JSON files."
              columns={[
                { title: "File", look: "code", cell: (file) => file.name },
                { title: "Size", look: "number", cell: (file) => bytes(file.bytes) },
                {
                  title: "Query",
                  look: "actions",
                  cell: (file) => <Button label="Query this" icon={Play} onClick={() => query(file.name)} />,
                },
              ]}
            />
            {more && <p class="note">Only {count(files.length, "file")} are listed. SQL reads the others too.</p>}
          </>
        )}
      </Await>
    </>
  );
}
