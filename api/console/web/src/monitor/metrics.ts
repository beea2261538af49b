// Reads Prometheus's text format, as /metrics writes it.

export interface Metric {
  name: string;
  labels: Record<string, string>;
  value: number;
}

export function parseMetrics(text: string): Metric[] {
  return [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name = "", labels = "", value]) => ({
    name,
    labels: Object.fromEntries(
      [...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map(([, label, content]) => [label, content]),
    ),
    value: Number(value),
  }));
}

export function select(metrics: Metric[], name: string, labels: Record<string, string> = {}): Metric[] {
  return metrics.filter(
    (metric) =>
      metric.name === name && Object.entries(labels).every(([label, wanted]) => metric.labels[label] === wanted),
  );
}

export function total(metrics: Metric[]): number {
  return metrics.reduce((sum, { value }) => sum + value, 0);
}

/** Estimates a quantile of what a histogram has counted between two readings, as Prometheus does. NaN if nothing. */
export function quantile(share: number, before: Metric[], after: Metric[]): number {
  const buckets = after.map(({ labels, value }, i) => ({
    bound: Number(labels.le),
    count: value - (before[i]?.value ?? 0),
  }));
  const rank = share * (buckets.at(-1)?.count ?? 0);
  if (rank <= 0) return Number.NaN;
  let lower = { bound: 0, count: 0 };
  for (const upper of buckets) {
    if (!Number.isFinite(upper.bound)) break;
    if (upper.count >= rank)
      return lower.bound + ((upper.bound - lower.bound) * (rank - lower.count)) / (upper.count - lower.count);
    lower = upper;
  }
  return lower.bound;
}
