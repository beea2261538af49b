// Turns a result into what a plot draws.
import type { Column, Result } from "../api/sql.ts";
import { elements, plain } from "../json/text.ts";
import type { PlotSpec } from "../ui/plotOptions.ts";
import type { ChartChoice } from "./workspace.ts";

export interface Drawing extends Omit<PlotSpec, "kind"> {
  /** How many of the result's rows it shows. */
  rows: number;
  /** How many series there would be without the limit. */
  allSeries: number;
}

const maxPoints = 10_000;
const maxBars = 500;
const maxSeries = 6;
const maxLabel = 40;

export function isNumeric({ type }: Column): boolean {
  return /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|BIGNUM|DECIMAL\([\d, ]+\))$/.test(type);
}

function isTime({ type }: Column): boolean {
  return /^(DATE|TIMESTAMP[\w ]*)$/.test(type);
}

/** A result such as (day, country, total) repeats its days, and wants a series for each country. */
function naturalSplit({ columns, rows }: Result, x: Column | undefined): Column | undefined {
  const across = rows.slice(0, maxBars).map((row) => x && elements(row)[columns.indexOf(x)]);
  const others = columns.filter((column) => column !== x && !isNumeric(column));
  return others.length === 1 && new Set(across).size < across.length ? others[0] : undefined;
}

/** Keeps the user's choice as far as the result has its columns. */
export function settle(result: Result, chosen: ChartChoice | undefined): ChartChoice {
  const named = (wanted: string | undefined): Column | undefined => result.columns.find(({ name }) => name === wanted);
  const x = named(chosen?.x) ?? result.columns.find(isTime) ?? result.columns[0];
  const y = named(chosen?.y);
  const split =
    chosen?.split === "" && x?.name === chosen.x ? undefined : (named(chosen?.split) ?? naturalSplit(result, x));
  return {
    kind: chosen?.kind ?? (x && (isTime(x) || isNumeric(x)) ? "line" : "bar"),
    x: x?.name ?? "",
    y: y && isNumeric(y) ? y.name : "",
    split: split && split !== x ? split.name : "",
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

/** The numbers of the rows that have each value, in the order in which the values first come. */
function rowsByValue(values: string[]): Map<string, number[]> {
  const groups = new Map<string, number[]>(values.map((value) => [value, []]));
  for (const [row, value] of values.entries()) groups.get(value)?.push(row);
  return groups;
}

export function draw({ columns, rows }: Result, { kind, x, y, split }: ChartChoice): Drawing {
  const cells = rows.slice(0, kind === "bar" ? maxBars : maxPoints).map((row) => elements(row).map(plain));
  const valuesOf = (column: Column): string[] => cells.map((row) => row[columns.indexOf(column)] ?? "");
  const across = columns.find(({ name }) => name === x);
  if (!across) return { series: [], rows: 0, allSeries: 0 };
  const by = columns.find(({ name }) => split && name === split);
  const isScale = kind !== "bar" && (isTime(across) || isNumeric(across));
  const labels = valuesOf(across);
  // The series of a split share their categories. Otherwise each row is one.
  const categories = by ? [...new Set(labels)] : labels;
  const indexes = new Map(categories.map((label, i) => [label, i]));
  const places = labels
    .map((label, row) => {
      if (isScale) return (isTime(across) ? parseTime : Number)(label);
      return by ? indexes.get(label) : row;
    })
    .map(Number);

  const measures = columns.filter(
    (column) => isNumeric(column) && (y ? column.name === y : column !== across && column !== by),
  );
  const groups = [...rowsByValue(by ? valuesOf(by) : labels.map(() => ""))];
  const wanted = groups.flatMap(([group, members]) => measures.map((measure) => ({ group, members, measure })));
  // In order, so that each keeps its colour when a live result comes in another.
  const series = wanted
    .slice(0, maxSeries)
    .sort((a, b) => a.group.localeCompare(b.group, "en", { numeric: true }))
    .map(({ group, members, measure }) => {
      const values = valuesOf(measure);
      return {
        name:
          by && measures.length === 1 ? group.slice(0, maxLabel) : `${group.slice(0, maxLabel)} ${measure.name}`.trim(),
        points: members
          .map((row) => ({ x: places[row] ?? Number.NaN, y: Number(values[row]) }))
          .filter((point) => Number.isFinite(point.x))
          .sort((a, b) => a.x - b.x),
      };
    });
  const drawing = { series, rows: cells.length, allSeries: wanted.length };
  if (!isScale) return { ...drawing, categories: categories.map((label) => label.slice(0, maxLabel)) };
  return { ...drawing, ...(isTime(across) && { formatTime: timeFormat(places) }) };
}
