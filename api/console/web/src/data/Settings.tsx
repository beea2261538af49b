import { applyEdits, findNodeAtLocation, modify, parseTree } from "jsonc-parser";
import { Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { refreshContainers } from "../api/catalog.ts";
import { textProperty } from "../api/documents.ts";
import { isRefusal, request } from "../api/http.ts";
import { containerPath, type Name } from "../api/names.ts";
import { mayWrite } from "../api/session.ts";
import { jsonLanguage } from "../json/language.ts";
import { indented, type Json, ownPart, systemProperties } from "../json/text.ts";
import { go } from "../shell/route.ts";
import { Button, Check, Field } from "../ui/controls.tsx";
import { FormDialog } from "../ui/Dialog.tsx";
import { Editor } from "../ui/Editor.tsx";
import { useAction, useLoaded } from "../ui/hooks.ts";
import { Await, Card, Problem } from "../ui/layout.tsx";

const numbers = [
  {
    path: ["defaultTtl"],
    label: "Time to live",
    placeholder: "Never expire",
    hint: "Seconds after the last write. With -1, only documents with a ttl expire.",
  },
  {
    path: ["analyticalStorageTtl"],
    label: "Archive for",
    placeholder: "No archive",
    hint: "Seconds that the lake keeps expired documents, or -1 for ever.",
  },
  {
    path: ["changeFeedPolicy", "retentionDuration"],
    label: "Feed retention",
    placeholder: "10080",
    hint: "Minutes that the feed keeps old versions and deletes.",
  },
  {
    path: ["lake", "timeTravelSeconds"],
    label: "Time travel",
    placeholder: "86400",
    hint: "Seconds that old versions of the table can be queried.",
  },
];

function editable(definition: Json): string {
  return indented(ownPart(definition, [...systemProperties, "_conflicts", "_docs", "_sprocs", "_triggers", "_udfs"]));
}

/** The form edits the definition's text, so that members which it does not know stay as they are. */
function CommonSettings({ text, onChange }: { text: string; onChange(text: string): void }): JSX.Element {
  const tree = parseTree(text);
  const read = (path: string[]): unknown => tree && findNodeAtLocation(tree, path)?.value;
  const write = (path: string[], value: unknown): void =>
    onChange(applyEdits(text, modify(text, path, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } })));
  return (
    <div class="stack">
      {numbers.map(({ path, ...field }) => (
        <Field
          key={field.label}
          {...field}
          type="number"
          value={String(read(path) ?? "")}
          onChange={(n) => write(path, n ? Number(n) : undefined)}
        />
      ))}
      <Check
        label="Sync to the lake, which SQL needs"
        checked={read(["lake", "sync"]) !== false}
        onChange={(on) => write(["lake", "sync"], on)}
      />
    </div>
  );
}

function DropDialog({ container, onClose }: { container: Name; onClose(): void }): JSX.Element {
  const [typed, setTyped] = useState("");
  const drop = async (): Promise<void> => {
    if (typed !== container.name) throw new Error(`Type ${container.name} to confirm.`);
    await request(containerPath(container), { method: "DELETE" });
    await refreshContainers();
    go("data");
  };
  return (
    <FormDialog
      title={`Drop ${container.database}.${container.name}?`}
      verb="Drop"
      isDangerous
      onSubmit={drop}
      onClose={onClose}
    >
      <p>Its documents, feed and consumer groups go with it.</p>
      <Field label="Type its name to confirm" value={typed} onChange={setTyped} />
    </FormDialog>
  );
}

function SettingsForm({ container, initial }: { container: Name; initial: Json }): JSX.Element {
  const [stored, setStored] = useState(initial);
  const [text, setText] = useState(editable(initial));
  const [isDropping, setDropping] = useState(false);
  const action = useAction();
  const isChanged = text !== editable(stored);
  const save = async (): Promise<void> => {
    const call = { method: "PUT", body: text, headers: { "If-Match": textProperty(stored, "_etag") } };
    const response = await request(containerPath(container), call).catch((error: unknown) => {
      if (!isRefusal(error, 412) || !error.message.includes("confirm") || !confirm(`${error.message}\n\nGo ahead?`))
        throw error;
      return request(`${containerPath(container)}?confirm=true`, call);
    });
    const saved = (await response.text()).trim();
    setStored(saved);
    setText(editable(saved));
  };
  return (
    <>
      <div class="cards two settings">
        <Card title="Retention and sync">
          <CommonSettings text={text} onChange={setText} />
        </Card>
        <Card title="The whole definition">
          <Editor
            label="Definition"
            language={jsonLanguage}
            value={text}
            onChange={setText}
            onSubmit={() => action.run(save)}
          />
        </Card>
      </div>
      <Problem text={action.error} />
      {mayWrite() && (
        <footer class="status-bar">
          <Button label="Drop container" icon={Trash2} onClick={() => setDropping(true)} />
          <div class="spacer" />
          <span role="status">{isChanged ? "Not saved yet" : stored !== initial && "Saved"}</span>
          <Button label="Save settings" look="primary" onClick={() => action.run(save)} />
        </footer>
      )}
      {isDropping && <DropDialog container={container} onClose={() => setDropping(false)} />}
    </>
  );
}

export function Settings({ container }: { container: Name }): JSX.Element {
  const loaded = useLoaded(async () => (await (await request(containerPath(container))).text()).trim());
  return <Await loaded={loaded}>{(initial) => <SettingsForm container={container} initial={initial} />}</Await>;
}
