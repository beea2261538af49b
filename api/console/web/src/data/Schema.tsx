import { Columns3, Pin, RefreshCw } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { report, request } from "../api/http.ts";
import { containerPath, type Name } from "../api/names.ts";
import { mayWrite } from "../api/session.ts";
import { Button, Field } from "../ui/controls.tsx";
import { FormDialog } from "../ui/Dialog.tsx";
import { count } from "../ui/format.ts";
import { useAction, useLoaded } from "../ui/hooks.ts";
import { Await, Badge, Empty, Problem } from "../ui/layout.tsx";
import { Table, type TableColumn } from "../ui/Table.tsx";

interface SchemaColumn {
  path: string;
  names: string[];
  type: string;
  pinned?: boolean;
  excluded?: boolean;
  misfits?: number;
  notes?: { text: string }[];
}

const pinTypes = ["boolean", "bigint", "decimal(18,2)", "double", "date", "timestamp", "string", "json"];

function PinDialog(props: { column: SchemaColumn; onPin(type: string): Promise<void>; onClose(): void }): JSX.Element {
  const [type, setType] = useState("");
  return (
    <FormDialog
      title={`Pin ${props.column.path}`}
      verb="Pin"
      onSubmit={() => props.onPin(type)}
      onClose={props.onClose}
    >
      <Field
        label="Type"
        required
        list="pin-types"
        value={type}
        onChange={setType}
        hint={`One of ${pinTypes.join(", ")}.`}
      />
      <datalist id="pin-types">
        {pinTypes.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <p class="muted">
        A value that does not fit is NULL in the column. It stays in the document, and is listed in{" "}
        <code>sys.misfits</code>.
      </p>
    </FormDialog>
  );
}

const describing: TableColumn<SchemaColumn>[] = [
  {
    title: "Column",
    look: "code",
    cell: ({ path, names }) => (
      <span title={path} style={{ paddingLeft: `${(names.length - 1) * 18}px` }}>
        {names.at(-1) ?? path}
      </span>
    ),
  },
  {
    title: "Type",
    cell: ({ type, pinned, excluded, misfits }) => (
      <>
        <code>{type}</code> {pinned && <Badge tone="info">pinned</Badge>} {excluded && <Badge>excluded</Badge>}{" "}
        {misfits && <Badge tone="warn">{count(misfits, "misfit")}</Badge>}
      </>
    ),
  },
  {
    title: "Widenings and their causes",
    cell: ({ notes }) => notes?.map(({ text }) => <p key={text}>{text}</p>),
  },
];

export function Schema({ container }: { container: Name }): JSX.Element {
  const path = `${containerPath(container)}/schema`;
  const loaded = useLoaded(() => report<{ columns: SchemaColumn[] | null }>(path));
  const [pinning, setPinning] = useState<SchemaColumn>();
  const action = useAction();
  const change = async (body: { action: string; path?: string; type?: string }): Promise<void> => {
    await request(path, { body: JSON.stringify(body) });
    loaded.reload();
  };
  const pinButton = (column: SchemaColumn): JSX.Element | false =>
    !["/id", "/_ts"].includes(column.path) &&
    (column.pinned ? (
      <Button label="Unpin" onClick={() => action.run(() => change({ action: "unpin", path: column.path }))} />
    ) : (
      <Button label={`Pin ${column.path}`} look="quiet" icon={Pin} onClick={() => setPinning(column)} />
    ));

  return (
    <>
      <div class="toolbar">
        <p class="muted spacer">Types follow the documents, and only ever widen. A pin fixes one.</p>
        {mayWrite() && (
          <Button
            label="Infer again"
            icon={RefreshCw}
            hint="Derive the types from today's documents"
            onClick={() => action.run(() => change({ action: "infer" }))}
          />
        )}
      </div>
      <Problem text={action.error} />
      <Await loaded={loaded}>
        {({ columns }) =>
          columns?.length ? (
            <Table
              rows={columns}
              empty=""
              columns={mayWrite() ? [...describing, { title: "Pin", look: "actions", cell: pinButton }] : describing}
            />
          ) : (
            <Empty icon={Columns3} title="No columns yet">
              <p>Each property becomes a column as soon as a document has it.</p>
            </Empty>
          )
        }
      </Await>
      {pinning && (
        <PinDialog
          column={pinning}
          onPin={(type) => change({ action: "pin", path: pinning.path, type })}
          onClose={() => setPinning(undefined)}
        />
      )}
    </>
  );
}
