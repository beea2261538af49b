// The node keeps no history, so the page takes its own samples, from sign-in on and whichever page is shown.
import { signal } from "@preact/signals";
import { messageOf, request } from "../api/http.ts";
import { session } from "../api/session.ts";
import { repeat } from "../ui/hooks.ts";
import { type Metric, parseMetrics, quantile, select, total } from "./metrics.ts";

/** Rates are a second, over the time since the sample before. */
export interface Sample {
  time: number;
  changes: number;
  writes: number;
  reads: number;
  writeMedian: number;
  write99: number;
  syncLag: number;
  statements: number;
  running: number;
  queued: number;
  processed: number;
}

interface Reading {
  time: number;
  metrics: Metric[];
}

export const windowMs = 10 * 60_000;
const pauseMs = 2000;

export const samples = signal<Sample[]>([]);
export const samplingError = signal("");

function between(before: Reading, now: Reading): Sample {
  const gauge = (name: string, labels?: Record<string, string>, at = now): number =>
    total(select(at.metrics, name, labels));
  const rate = (name: string, labels?: Record<string, string>): number => {
    const growth = gauge(name, labels) - gauge(name, labels, before);
    return growth < 0 ? Number.NaN : (1000 * growth) / (now.time - before.time); // after a restart, or a container's drop
  };
  const requests = (operation: string): number => rate("freshet_request_duration_seconds_count", { operation });
  const writeBuckets = (at: Reading): Metric[] =>
    select(at.metrics, "freshet_request_duration_seconds_bucket", { operation: "write" });
  return {
    time: now.time,
    changes: rate("freshet_changes_total"),
    writes: requests("write"),
    reads: requests("read") + requests("find"),
    writeMedian: quantile(0.5, writeBuckets(before), writeBuckets(now)),
    write99: quantile(0.99, writeBuckets(before), writeBuckets(now)),
    syncLag: Math.max(0, ...select(now.metrics, "freshet_sync_lag_seconds").map(({ value }) => value)),
    statements: rate("freshet_sql_duration_seconds_count"),
    running: gauge("freshet_sql_queries", { state: "running" }),
    queued: gauge("freshet_sql_queries", { state: "queued" }),
    processed: rate("freshet_sql_processed_bytes_total"),
  };
}

/** A key that is limited to a database may not read the node's metrics or budgets. */
export function seesWholeNode(): boolean {
  return !session.value?.database;
}

export function startSampling(): (() => void) | undefined {
  if (!seesWholeNode()) return undefined;
  let before: Reading | undefined;
  return repeat(async () => {
    try {
      const now = { metrics: parseMetrics(await (await request("/metrics")).text()), time: Date.now() };
      if (before)
        samples.value = [...samples.value.filter(({ time }) => time > now.time - windowMs), between(before, now)];
      before = now;
      samplingError.value = "";
    } catch (error) {
      samplingError.value = messageOf(error);
    }
  }, pauseMs);
}
