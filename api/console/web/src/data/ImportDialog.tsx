import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Name } from "../api/names.ts";
import { type ImportEvent, importFile } from "../api/upload.ts";
import { Button, Form } from "../ui/controls.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { bytes, count } from "../ui/format.ts";
import { useAction } from "../ui/hooks.ts";
import { Problem } from "../ui/layout.tsx";
import { Table } from "../ui/Table.tsx";
import { defaultOptions, ImportOptionsForm } from "./ImportOptionsForm.tsx";

interface ImportProps {
  container: Name;
  file: File;
  onChange(): void;
  onClose(): void;
}

function describe({ created, replaced, unchanged, rejected }: ImportEvent): string {
  const stored = `${count(created + replaced + unchanged, "document")} stored`;
  const parts =
    replaced + unchanged > 0
      ? `: ${count(created)} new, ${count(replaced)} replaced, ${count(unchanged)} already there`
      : "";
  return `${stored}${parts}${rejected > 0 ? `; ${count(rejected, "record")} skipped` : ""}`;
}

export function ImportDialog({ container, file, onChange, onClose }: ImportProps): JSX.Element {
  const [options, setOptions] = useState(defaultOptions);
  const [uploaded, setUploaded] = useState(0);
  const [progress, setProgress] = useState<ImportEvent>();
  const [notes, setNotes] = useState<string[]>([]);
  const running = useRef<AbortController>(null);
  const action = useAction();
  useEffect(() => () => running.current?.abort(), []);

  const start = (): Promise<void> => {
    running.current = new AbortController();
    setUploaded(0);
    setProgress(undefined);
    setNotes([]);
    return importFile(container, file, options, {
      signal: running.current.signal,
      onUpload: setUploaded,
      onEvent: ({ note, ...event }) => (note ? setNotes((before) => [...before, note]) : setProgress(event)),
    }).finally(onChange);
  };
  const isDone = progress?.done && !progress.error;
  const fraction = uploaded < 1 ? uploaded : progress?.fraction;
  const waiting = uploaded < 1 ? `Uploading: ${Math.floor(100 * uploaded)}%` : "Reading the file…";

  return (
    <Dialog look="wide" title={`Import ${file.name}`} onClose={onClose}>
      <Form class="stack" onSubmit={() => action.run(start)}>
        <p class="muted">
          {bytes(file.size)} into {container.database}.{container.name}. Importing a file twice makes no duplicates.
        </p>
        {!isDone && <ImportOptionsForm options={options} onChange={setOptions} />}
        {(action.busy || isDone) && <progress aria-label="Progress" {...(fraction && { value: fraction })} />}
        <strong role="status">{progress ? describe(progress) : action.busy && waiting}</strong>
        {notes.map((note) => (
          <p key={note} class="muted">
            {note}
          </p>
        ))}
        {progress?.rejects && (
          <Table
            rows={progress.rejects}
            empty=""
            columns={[
              { title: "Record", look: "number", cell: (bad) => count(bad.position) },
              { title: "Why it was skipped", cell: (bad) => bad.reason },
            ]}
          />
        )}
        <Problem text={action.error || progress?.error} />
        <footer>
          {action.busy ? (
            <Button label="Stop" onClick={() => running.current?.abort()} />
          ) : (
            !isDone && <Button label="Cancel" onClick={onClose} />
          )}
          {isDone ? (
            <Button label="Done" look="primary" onClick={onClose} />
          ) : (
            <Button label="Import" look="primary" disabled={action.busy} />
          )}
        </footer>
      </Form>
    </Dialog>
  );
}
