import { report } from "./http.ts";

export interface Query {
  id: string;
  state: "queued" | "running" | "finished" | "failed" | "cancelled";
  key: string;
  via: string;
  sql: string;
  started: string;
  elapsedMs: number;
  bytesProcessed: number;
  error?: string;
}

/** Marks the statements that the pages run for themselves. */
export const ownMark = "/* console */ ";

/** The node's queries in progress, and the last that have ended. */
export async function listQueries(): Promise<Query[]> {
  return (await report<Query[] | null>("/queries")) ?? [];
}
