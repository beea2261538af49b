// Turns a result into what a plot draws.
import type { Column, Result } from "../api/sql.ts";
import { elements, plain } from "../json/text.ts";
import type { PlotSpec } from "../ui/plotOptions.ts";
import type { ChartChoice } from "./workspace.ts";

export interface Drawing extends Omit<PlotSpec, "kind"> {
  /** How many of the result's rows it shows. */
  rows: number;
}

const maxPoints = 10_000;
const maxBars = 500;
const maxSeries = 6;

export function isNumeric({ type }: Column): boolean {
  return /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|BIGNUM|DECIMAL\([\d, ]+\))$/.test(type);
}

function isTime({ type }: Column): boolean {
  return /^(DATE|TIMESTAMP[\w ]*)$/.test(type);
}

/** Keeps the user's choice as far as the result has its columns. */
export function settle(columns: Column[], chosen: ChartChoice | undefined): ChartChoice {
  const x = columns.find(({ name }) => name === chosen?.x) ?? columns[0];
  const y = columns.find((column) => column.name === chosen?.y && isNumeric(column));
  return {
    kind: chosen?.kind ?? (x && (isTime(x) || isNumeric(x)) ? "line" : "bar"),
    x: x?.name ?? "",
    y: y?.name ?? "",
  };
}

/** Times with no zone are drawn as they are written, so all are taken and shown as UTC. */
function parseTime(text: string): number {
  return Date.parse(text.includes("T") && !text.endsWith("Z") ? `${text}Z` : text);
}

function timeFormat(times: number[]): (x: number) => string {
  const known = times.filter(Number.isFinite);
  const days = (Math.max(...known) - Math.min(...known)) / 86_400_000;
  const length = days > 14 ? 10 : days > 0.02 ? 16 : 19;
  return (x) => new Date(x).toISOString().slice(0, length).replace("T", " ");
}

export function draw({ columns, rows }: Result, { kind, x, y }: ChartChoice): Drawing {
  const cells = rows.slice(0, kind === "bar" ? maxBars : maxPoints).map((row) => elements(row).map(plain));
  const valuesOf = (column: Column): string[] => cells.map((row) => row[columns.indexOf(column)] ?? "");
  const across = columns.find(({ name }) => name === x);
  if (!across) return { series: [], rows: 0 };
  const isScale = kind !== "bar" && (isTime(across) || isNumeric(across));
  const labels = valuesOf(across);
  const places = labels.map((label, i) => (isScale ? (isTime(across) ? parseTime : Number)(label) : i));
  const series = columns
    .filter((column) => isNumeric(column) && (y ? column.name === y : column !== across))
    .slice(0, maxSeries)
    .map((column) => ({
      name: column.name,
      points: valuesOf(column)
        .map((value, i) => ({ x: places[i] ?? Number.NaN, y: Number(value) }))
        .filter((point) => Number.isFinite(point.x))
        .sort((a, b) => a.x - b.x),
    }));
  if (!isScale) return { series, rows: cells.length, categories: labels.map((label) => label.slice(0, 40)) };
  return { series, rows: cells.length, ...(isTime(across) && { formatTime: timeFormat(places) }) };
}
