import type { EditorView } from "@codemirror/view";
import { Bookmark, Play, Square } from "lucide-preact";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { session } from "../api/session.ts";
import { Button, Choice, Field } from "../ui/controls.tsx";
import { FormDialog } from "../ui/Dialog.tsx";
import { Editor } from "../ui/Editor.tsx";
import { markError } from "./errorMark.ts";
import { sqlLanguage } from "./language.ts";
import { Results } from "./Results.tsx";
import { cancel, execute, runs } from "./runs.ts";
import { addToHistory, changeTab, saveTab, type Tab } from "./workspace.ts";

function SaveDialog({ tab, onClose }: { tab: Tab; onClose(): void }): JSX.Element {
  const [title, setTitle] = useState(tab.title);
  return (
    <FormDialog title="Save this query" verb="Save" onSubmit={async () => saveTab(tab, title)} onClose={onClose}>
      <Field
        label="Name"
        required
        value={title}
        onChange={setTitle}
        hint="It replaces a saved query of the same name."
      />
    </FormDialog>
  );
}

export function QueryTab({ tab }: { tab: Tab }): JSX.Element {
  const view = useRef<EditorView>(null);
  const [isSaving, setSaving] = useState(false);
  const engines = session.value?.engines ?? [];
  const engine = engines.includes(tab.engine) ? tab.engine : "embedded";
  const run = runs.value.get(tab.id);

  const start = async (): Promise<void> => {
    const editor = view.current;
    if (!editor) return;
    const { from, to } = editor.state.selection.main.empty ? { from: 0, to: undefined } : editor.state.selection.main;
    const sql = editor.state.sliceDoc(from, to);
    if (!sql.trim()) return;
    addToHistory(sql);
    const finished = await execute(tab.id, { sql, engine });
    if (finished) markError(editor, from, sql, finished.error);
  };

  return (
    <>
      <div class="sql-editor">
        <Editor
          label="SQL"
          autofocus
          view={view}
          language={sqlLanguage}
          value={tab.sql}
          onChange={(sql) => changeTab(tab.id, { sql })}
          onSubmit={start}
        />
      </div>
      <div class="toolbar">
        <Button label="Run" look="primary" icon={Play} onClick={start} />
        <Button label="Cancel" icon={Square} disabled={!run?.running} onClick={() => cancel(tab.id)} />
        <span class="muted spacer">
          <kbd>Ctrl</kbd> <kbd>Enter</kbd> runs the selection, or everything
        </span>
        <Choice
          label="Engine"
          options={engines}
          value={engine}
          onChange={(chosen) => changeTab(tab.id, { engine: chosen })}
        />
        <Button label="Save query" icon={Bookmark} onClick={() => setSaving(true)} />
      </div>
      <Results tab={tab} run={run} />
      {isSaving && <SaveDialog tab={tab} onClose={() => setSaving(false)} />}
    </>
  );
}
