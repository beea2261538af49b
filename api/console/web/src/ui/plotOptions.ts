import type { ChartConfiguration, ChartDataset, Scale } from "chart.js";
import { themeColor } from "./theme.ts";

export type PlotKind = "line" | "bar" | "scatter";

export interface Series {
  name: string;
  /** Where there are categories, x is an index into them. A y of NaN is a gap. */
  points: { x: number; y: number }[];
}

export interface PlotSpec {
  kind: PlotKind;
  series: Series[];
  categories?: string[];
  xRange?: { min: number; max: number };
  /** Present if x is a time, in Unix milliseconds. */
  formatTime?: (x: number) => string;
  formatY?: (y: number) => string;
}

const colors = 6;
const [minute, hour, day] = [60, 3600, 86_400];
const secondsBetweenTicks = [
  1,
  5,
  15,
  30,
  minute,
  2 * minute,
  5 * minute,
  15 * minute,
  hour,
  3 * hour,
  12 * hour,
  day,
  2 * day,
  7 * day,
];

/** Chart.js would put ticks at round numbers of milliseconds, which are no round times. */
function tickAtRoundTimes(scale: Scale): void {
  const least = (scale.max - scale.min) / 1000 / Math.max(2, scale.chart.width / 110);
  const step =
    1000 * (secondsBetweenTicks.find((seconds) => seconds >= least) ?? Math.ceil(least / (7 * day)) * 7 * day);
  const first = Math.ceil(scale.min / step);
  scale.ticks = Array.from({ length: Math.floor(scale.max / step) - first + 1 }, (_, i) => ({
    value: (first + i) * step,
  }));
}

function datasets({ kind, series }: PlotSpec): ChartDataset[] {
  return series.map(({ name, points }, i) => {
    const hue = themeColor(`series-${(i % colors) + 1}`);
    const isLone = (at: number): boolean => !Number.isFinite(points[at - 1]?.y) && !Number.isFinite(points[at + 1]?.y);
    return {
      label: name,
      data: points,
      borderColor: hue,
      backgroundColor: `${hue}${{ line: "1c", bar: "d9", scatter: "a0" }[kind]}`,
      borderWidth: kind === "line" ? 2 : 0,
      borderRadius: 4,
      maxBarThickness: 72,
      pointRadius: points.map((_, at) => (kind === "scatter" || isLone(at) ? 3 : 0)),
      fill: kind === "line" && series.length <= 2,
    };
  });
}

export function configure(spec: PlotSpec): ChartConfiguration {
  const { kind, series, categories, xRange, formatTime, formatY } = spec;
  const color = themeColor("muted");
  const font = { family: getComputedStyle(document.body).fontFamily, size: 11 };
  const grid = { color: themeColor("line") };
  const ticks = { color, font, maxRotation: 0, autoSkipPadding: 12 };
  const times = formatTime && {
    bounds: "data" as const,
    afterBuildTicks: tickAtRoundTimes,
    ticks: { ...ticks, callback: (x: number | string) => formatTime(Number(x)) },
  };
  return {
    type: kind,
    data: { labels: categories ?? [], datasets: datasets(spec) },
    options: {
      animation: false,
      parsing: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", axis: kind === "scatter" ? "xy" : "x", intersect: false },
      plugins: {
        legend: { display: series.length > 1, align: "end", labels: { color, font, boxWidth: 9, boxHeight: 9 } },
        tooltip: {
          callbacks: {
            ...(categories && { title: ([item]) => categories[item?.parsed.x ?? 0] }),
            ...(formatTime && { title: ([item]) => formatTime(item?.parsed.x ?? 0) }),
            ...(formatY && { label: (item) => `${item.dataset.label}: ${formatY(item.parsed.y ?? 0)}` }),
          },
        },
      },
      scales: {
        x: categories
          ? { type: "category", grid: { display: false }, border: grid, ticks }
          : { type: "linear", grid, border: grid, ticks, ...xRange, ...times },
        y: {
          beginAtZero: kind === "bar" || formatY !== undefined,
          grid,
          border: { display: false },
          ticks: {
            ...ticks,
            autoSkip: false,
            maxTicksLimit: 6,
            ...(formatY && { callback: (y) => formatY(Number(y)) }),
          },
        },
      },
    },
  };
}
