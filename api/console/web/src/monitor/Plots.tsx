import type { JSX } from "preact";
import { bytes, clock, compact, duration } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";
import { Plot } from "../ui/Plot.tsx";
import { type Sample, samples } from "./samples.ts";

interface Panel {
  title: string;
  format(y: number): string;
  /** The latest value of the first is shown as a figure. */
  lines: [name: string, measure: keyof Sample][];
}

const perSecond = (n: number): string => `${compact(n)}/s`;

const panels: Panel[] = [
  {
    title: "Writes",
    format: perSecond,
    lines: [
      ["documents, in the cluster", "changes"],
      ["requests here", "writes"],
    ],
  },
  {
    title: "Write latency",
    format: duration,
    lines: [
      ["median", "writeMedian"],
      ["99th percentile", "write99"],
    ],
  },
  { title: "Sync lag", format: duration, lines: [["the slowest container", "syncLag"]] },
  { title: "Read requests", format: perSecond, lines: [["reads and document queries", "reads"]] },
  {
    title: "SQL queries",
    format: compact,
    lines: [
      ["running", "running"],
      ["queued", "queued"],
      ["ended per second", "statements"],
    ],
  },
  { title: "Processed by SQL", format: (n) => `${bytes(n)}/s`, lines: [["bytes", "processed"]] },
];

export function Plots(): JSX.Element {
  const all = samples.value;
  const max = all.at(-1)?.time ?? Date.now();
  const min = Math.min(all[0]?.time ?? max, max - 60_000);
  return (
    <div class="plots">
      {panels.map(({ title, format, lines }) => {
        const series = lines.map(([name, measure]) => ({
          name,
          points: all.map((sample) => ({ x: sample.time, y: sample[measure] })),
        }));
        const latest = series[0]?.points.at(-1)?.y ?? Number.NaN;
        return (
          <Card key={title} title={title} action={<strong>{Number.isFinite(latest) ? format(latest) : "–"}</strong>}>
            <Plot label={title} kind="line" series={series} xRange={{ min, max }} formatTime={clock} formatY={format} />
          </Card>
        );
      })}
    </div>
  );
}
