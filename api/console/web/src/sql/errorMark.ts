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

/** The catalog's errors have no caret, but quote the name that it lacks. */
function spanOfError(sql: string, message: string): { at: number; length?: number } | undefined {
  const at = offsetOfError(sql, message);
  if (at !== undefined) return { at };
  const name = /^there is no [\w ]+ "([^"]+)"/.exec(message)?.[1];
  const found =
    name && [...sql.matchAll(/[\p{L}\p{N}_.]+/gu)].find(([word]) => word.toLowerCase() === name.toLowerCase());
  return found ? { at: found.index, length: found[0].length } : undefined;
}

/** Underlines the cause of an error in a statement that begins at start, or clears the mark. */
export function markError(view: EditorView, start: number, sql: string, message = ""): void {
  const isUnchanged = view.state.sliceDoc(start, start + sql.length) === sql;
  const span = isUnchanged ? spanOfError(sql, message) : undefined;
  const endOfWord = (from: number): number => view.state.wordAt(from)?.to ?? Math.min(from + 1, view.state.doc.length);
  const marks = (span ? [span] : []).map(({ at, length }) => ({
    from: start + at,
    to: length ? start + at + length : endOfWord(start + at),
    severity: "error" as const,
    message: message.split("\n")[0] ?? "",
  }));
  view.dispatch(setDiagnostics(view.state, marks));
}
