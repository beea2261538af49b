import { FilePlus2, Plus, RefreshCw, SearchX, Upload } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { refreshContainers } from "../api/catalog.ts";
import { findDocuments, type Page } from "../api/documents.ts";
import type { Name } from "../api/names.ts";
import { mayWrite } from "../api/session.ts";
import { type Json, ownPart, properties } from "../json/text.ts";
import { Button, Form } from "../ui/controls.tsx";
import { count } from "../ui/format.ts";
import { Grid } from "../ui/Grid.tsx";
import { useLoaded } from "../ui/hooks.ts";
import { Await, Empty } from "../ui/layout.tsx";
import { DocumentEditor } from "./DocumentEditor.tsx";
import { DropZone } from "./DropZone.tsx";
import { ImportDialog } from "./ImportDialog.tsx";

const pageSize = 100;
const maxColumns = 50;

/** A page can be short and still have a successor, so this reads on until it has enough. */
async function readDocuments(container: Name, filter: string, wanted: number): Promise<Page> {
  const all: Page = { documents: [], continuation: null };
  do {
    const page = await findDocuments(container, filter, all.continuation);
    all.documents.push(...page.documents);
    all.continuation = page.continuation;
  } while (all.continuation && all.documents.length < wanted);
  return all;
}

function DocumentGrid({
  documents,
  onOpen,
}: {
  documents: Json[];
  onOpen(document: Json | undefined): void;
}): JSX.Element {
  const rows = useMemo(() => documents.map((document) => properties(ownPart(document))), [documents]);
  const columns = useMemo(() => {
    const names = new Set(["id", ...rows.flatMap((row) => [...row.keys()])]);
    return [...names].slice(0, maxColumns).map((name) => ({ name }));
  }, [rows]);
  return (
    <Grid
      label="Documents"
      columns={columns}
      rowCount={rows.length}
      cellsOf={(row) => columns.map(({ name }) => rows[row]?.get(name))}
      onOpen={(row) => onOpen(documents[row])}
    />
  );
}

export function Documents({ container }: { container: Name }): JSX.Element {
  const [typed, setTyped] = useState("");
  const [search, setSearch] = useState({ filter: "", wanted: pageSize });
  const [editing, setEditing] = useState<{ stored: Json | undefined }>();
  const [[file, ...nextFiles], setFiles] = useState<File[]>([]);
  const picker = useRef<HTMLInputElement>(null);
  const loaded = useLoaded(() => readDocuments(container, search.filter, search.wanted), { whenever: search });

  const refresh = (): void => {
    loaded.reload();
    void refreshContainers();
  };
  const pick = (input: HTMLInputElement): void => {
    setFiles([...(input.files ?? [])]);
    input.value = "";
  };
  const nothing = search.filter ? (
    <Empty icon={SearchX} title="No document matches">
      <p>Names and text are matched in their exact case.</p>
    </Empty>
  ) : (
    <Empty icon={FilePlus2} title="No documents yet">
      <p>Drop a JSON, CSV or Parquet file here, or write a document. No schema is needed.</p>
    </Empty>
  );

  return (
    <DropZone enabled={mayWrite()} onDrop={setFiles}>
      <Form class="toolbar" onSubmit={() => setSearch({ filter: typed.trim(), wanted: pageSize })}>
        <input
          class="filter"
          aria-label="Filter"
          spellcheck={false}
          placeholder="c.status = 'paid' AND c.total > 100 ORDER BY c.total DESC"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <Button label="Apply" />
        <Button label="Refresh" look="quiet" icon={RefreshCw} onClick={refresh} />
        {mayWrite() && <Button label="Import a file" icon={Upload} onClick={() => picker.current?.click()} />}
        {mayWrite() && (
          <Button label="New document" look="primary" icon={Plus} onClick={() => setEditing({ stored: undefined })} />
        )}
        <input ref={picker} type="file" multiple hidden onChange={(event) => pick(event.currentTarget)} />
      </Form>
      <Await loaded={loaded}>
        {({ documents, continuation }) =>
          documents.length === 0 ? (
            nothing
          ) : (
            <>
              <DocumentGrid documents={documents} onOpen={(stored) => setEditing({ stored })} />
              <footer class="status-bar">
                <span role="status">
                  {continuation ? `The first ${count(documents.length)}` : count(documents.length, "document")}
                </span>
                {continuation && (
                  <Button label="Load more" onClick={() => setSearch({ ...search, wanted: 2 * documents.length })} />
                )}
              </footer>
            </>
          )
        }
      </Await>
      {editing && (
        <DocumentEditor
          container={container}
          stored={editing.stored}
          onChange={refresh}
          onClose={() => setEditing(undefined)}
        />
      )}
      {file && (
        <ImportDialog
          key={nextFiles.length}
          container={container}
          file={file}
          onChange={refresh}
          onClose={() => setFiles(nextFiles)}
        />
      )}
    </DropZone>
  );
}
