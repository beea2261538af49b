import { setDiagnostics } from "@codemirror/lint";
import type { EditorView } from "@codemirror/view";

/** Finds the place that the node's message shows: a line's number, an excerpt of it, and a caret below that. */
function offsetOfError(sql: string, message: string): number | undefined {
  const [, lead = "", number, excerpt = "", indent = ""] =
    /^(LINE (\d+): (?:\.\.\.)?)(.*)\n( *)\^/m.exec(message) ?? [];
  const lines = sql.split("\n");
  const within = lines[Number(number) - 1]?.replaceAll("\t", " ").indexOf(excerpt.replace(/\.\.\.$/, "")) ?? -1;
  if (within < 0) return undefined;
  const lineStart = lines.slice(0, Number(number) - 1).reduce((sum, line) => sum + line.length + 1, 0);
  // The node counts code points.
  return lineStart + within + [...excerpt].slice(0, indent.length - lead.length).join("").length;
}

/** Underlines the cause of an error in a statement that begins at start, or clears the mark. */
export function markError(view: EditorView, start: number, sql: string, message = ""): void {
  const isUnchanged = view.state.sliceDoc(start, start + sql.length) === sql;
  const offset = isUnchanged ? offsetOfError(sql, message) : undefined;
  const marks = (offset === undefined ? [] : [start + offset]).map((from) => ({
    from,
    to: view.state.wordAt(from)?.to ?? Math.min(from + 1, view.state.doc.length),
    severity: "error" as const,
    message: message.split("\n")[0] ?? "",
  }));
  view.dispatch(setDiagnostics(view.state, marks));
}
