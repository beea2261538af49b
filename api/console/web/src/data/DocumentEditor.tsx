import { Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { createDocument, deleteDocument, replaceDocument, rereadDocument, textProperty } from "../api/documents.ts";
import { isRefusal } from "../api/http.ts";
import type { Name } from "../api/names.ts";
import { mayWrite } from "../api/session.ts";
import { Comparison } from "../json/Comparison.tsx";
import { jsonLanguage } from "../json/language.ts";
import { documentText, type Json } from "../json/text.ts";
import { Button } from "../ui/controls.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Editor } from "../ui/Editor.tsx";
import { moment } from "../ui/format.ts";
import { useAction } from "../ui/hooks.ts";
import { Problem } from "../ui/layout.tsx";

interface EditorProps {
  container: Name;
  /** Absent for a new document. */
  stored: Json | undefined;
  onChange(): void;
  onClose(): void;
}

function editable(stored: Json | undefined): string {
  return documentText(stored ?? '{"id":""}');
}

export function DocumentEditor({ container, onChange, onClose, ...props }: EditorProps): JSX.Element {
  const [stored, setStored] = useState(props.stored);
  const [text, setText] = useState(() => editable(stored));
  const [theirs, setTheirs] = useState<Json>();
  const action = useAction();

  const write = (change: () => Promise<unknown>): Promise<void> =>
    action.run(async () => {
      try {
        await change();
        onClose();
      } catch (error) {
        if (!stored || !isRefusal(error, 412)) throw error;
        setTheirs(await rereadDocument(container, stored));
      }
      onChange();
    });
  const saveOver = (base: Json | undefined): Promise<void> =>
    write(() => (base ? replaceDocument(container, base, text) : createDocument(container, text)));
  const remove = (base: Json): unknown =>
    confirm("Delete this document?") && write(() => deleteDocument(container, base));
  const leave = (): unknown => (text === editable(stored) || confirm("Discard your changes?")) && onClose();
  const takeTheirs = (): void => {
    setStored(theirs);
    setText(editable(theirs));
    setTheirs(undefined);
  };

  return (
    <Dialog look="drawer" title={stored ? textProperty(stored, "id") : "New document"} onClose={leave}>
      {stored && (
        <p class="muted">
          Written {moment(1000 * Number(textProperty(stored, "_ts")))} · etag {textProperty(stored, "_etag")}
        </p>
      )}
      {theirs ? (
        <>
          <Problem text="This document has changed since you opened it. Nothing was written." />
          <Comparison left={{ title: "Stored now", text: editable(theirs) }} right={{ title: "Yours", text }} />
        </>
      ) : (
        <Editor
          label="Document"
          autofocus
          language={jsonLanguage}
          value={text}
          onChange={setText}
          onSubmit={() => saveOver(stored)}
        />
      )}
      <Problem text={action.error} />
      {theirs ? (
        <footer key="conflict">
          <Button label="Back to editing" onClick={() => setTheirs(undefined)} />
          <Button label="Take the stored version" onClick={takeTheirs} />
          <Button label="Overwrite it with mine" look="danger" onClick={() => saveOver(theirs)} />
        </footer>
      ) : (
        <footer key="editing">
          {stored && mayWrite() && <Button label="Delete" icon={Trash2} onClick={() => remove(stored)} />}
          <div class="spacer" />
          <Button label="Cancel" onClick={leave} />
          {mayWrite() && <Button label="Save" look="primary" hint="Ctrl-Enter" onClick={() => saveOver(stored)} />}
        </footer>
      )}
    </Dialog>
  );
}
