import { elements, type Json, properties } from "../json/text.ts";
import { chunks, report, request } from "./http.ts";
import { listQueries, ownMark } from "./queries.ts";

export interface Column {
  name: string;
  type: string;
}

export interface Stats {
  elapsedMs: number;
  bytesRead: number;
  cached?: boolean;
  notes?: string[];
}

export interface Result {
  columns: Column[];
  /** Each is an array, which is split only when it is shown. */
  rows: Json[];
  /** Absent if the result is longer than the page takes. */
  stats: Stats | undefined;
}

export interface Statement {
  sql: string;
  engine: string;
}

// More rows would make the grid taller than browsers lay out.
const maxRows = 500_000;
const maxCharacters = 128 << 20;

export async function runStatement(statement: Statement, signal: AbortSignal): Promise<Result> {
  const response = await request("/sql", { body: JSON.stringify(statement), signal });
  let text = "";
  try {
    for await (const chunk of chunks(response)) {
      text += chunk;
      if (text.length > maxCharacters) break;
    }
  } catch (error) {
    if (signal.aborted) throw error;
    // The body ends in the cause, but a browser may drop the end of a body that is cut off.
    const failed = (await listQueries()).find(({ id }) => id === response.headers.get("X-Freshet-Query-Id"));
    throw new Error(failed?.error ?? "The connection broke before the last row.");
  }
  const answer = properties(text.trim());
  const rows = elements(answer.get("rows") ?? "[]");
  const isWhole = text.length <= maxCharacters && rows.length <= maxRows;
  return {
    columns: JSON.parse(answer.get("columns") ?? "[]"),
    rows: isWhole ? rows : rows.slice(0, Math.min(maxRows, rows.length - 1)),
    stats: isWhole ? JSON.parse(answer.get("stats") ?? "{}") : undefined,
  };
}

/** The node writes the CSV, and so keeps a spreadsheet from running its text. */
export async function resultAsCsv(statement: Statement): Promise<Blob> {
  return (await request("/sql", { body: JSON.stringify(statement), headers: { Accept: "text/csv" } })).blob();
}

/** Reads a system view, as an object a row. */
export async function systemRows<Row>(sql: string, ...params: string[]): Promise<Row[]> {
  const { columns, rows } = await report<{ columns: Column[]; rows: unknown[][] }>("/sql", {
    body: JSON.stringify({ sql: ownMark + sql, params }),
  });
  return rows.map((row) => Object.fromEntries(columns.map(({ name }, i) => [name, row[i]])) as Row);
}
