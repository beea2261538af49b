// What each tab has run. A query goes on while another tab or page is shown.
import { signal } from "@preact/signals";
import { refreshCatalog } from "../api/catalog.ts";
import { messageOf } from "../api/http.ts";
import { type Result, runStatement, type Statement } from "../api/sql.ts";

export interface Run {
  statement: Statement;
  /** Present while the statement runs. Hanging up is what cancels it on the node. */
  running?: AbortController;
  result?: Result | undefined;
  error?: string;
  cancelled?: boolean;
}

export const runs = signal<ReadonlyMap<string, Run>>(new Map());

function record(tab: string, run: Run): Run {
  runs.value = new Map(runs.value).set(tab, run);
  return run;
}

export function cancel(tab: string): void {
  runs.value.get(tab)?.running?.abort();
}

export function discard(tab: string): void {
  cancel(tab);
  runs.value = new Map([...runs.value].filter(([id]) => id !== tab));
}

/** Runs a statement in place of the tab's last, and shows meanwhile until it has a result. It gives nothing if superseded. */
export async function execute(tab: string, statement: Statement, meanwhile?: Run): Promise<Run | undefined> {
  cancel(tab);
  const running = new AbortController();
  record(tab, { ...meanwhile, statement, running });
  const outcome = await runStatement(statement, running.signal).then(
    (result) => ({ result }),
    (error: unknown) => (running.signal.aborted ? { cancelled: true } : { error: messageOf(error) }),
  );
  if (/\b(create|drop)\b/i.test(statement.sql)) void refreshCatalog();
  return runs.value.get(tab)?.running === running
    ? record(tab, { statement, result: meanwhile?.result, ...outcome })
    : undefined;
}

export async function rerun(tab: string): Promise<void> {
  const last = runs.value.get(tab);
  if (last && !last.running) await execute(tab, last.statement, last);
}
