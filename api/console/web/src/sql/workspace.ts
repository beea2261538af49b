// The tabs, the history and the saved queries, which this browser keeps. Results are never stored.
import { signal } from "@preact/signals";
import { go } from "../shell/route.ts";
import type { PlotKind } from "../ui/plotOptions.ts";
import { stored } from "../ui/stored.ts";

export interface ChartChoice {
  kind: PlotKind;
  x: string;
  /** Empty for every column of numbers. */
  y: string;
  /** The column whose values each get a series; empty for none. */
  split: string;
}

export interface Tab {
  id: string;
  title: string;
  sql: string;
  engine: string;
  chart?: ChartChoice;
}

const maxHistory = 100;
/** Browsers give a site about 5 MB, which one long statement must not use up. */
const maxHistoryCharacters = 20_000;

function newTab(sql: string, title: string): Tab {
  return { id: crypto.getRandomValues(new Uint32Array(2)).join("-"), title, sql, engine: "embedded" };
}

export const tabs = stored<Tab[]>("tabs", [newTab("", "Query 1")]);
export const history = stored<{ time: number; sql: string }[]>("history", []);
export const saved = stored<{ title: string; sql: string }[]>("saved", []);
export const activeId = signal("");

export function activeTab(): Tab | undefined {
  return tabs.value.find(({ id }) => id === activeId.value) ?? tabs.value.at(-1);
}

export function changeTab(id: string, change: Partial<Tab>): void {
  tabs.value = tabs.value.map((tab) => (tab.id === id ? { ...tab, ...change } : tab));
}

function freeTitle(): string {
  let n = 1;
  while (tabs.value.some(({ title }) => title === `Query ${n}`)) n++;
  return `Query ${n}`;
}

export function addTab(sql = "", title = freeTitle()): void {
  const tab = newTab(sql, title);
  tabs.value = [...tabs.value, tab];
  activeId.value = tab.id;
}

export function closeTab(id: string): void {
  tabs.value = tabs.value.filter((tab) => tab.id !== id);
  if (tabs.value.length === 0) addTab();
}

/** Shows a statement on the SQL page, in a new tab unless the present one is blank. It does not run it. */
export function openQuery(sql: string, title?: string): void {
  const present = activeTab();
  if (present?.sql === "") changeTab(present.id, { sql, title: title ?? present.title });
  else addTab(sql, title);
  go("sql");
}

export function addToHistory(sql: string): void {
  if (sql.length > maxHistoryCharacters) return;
  const others = history.value.filter((entry) => entry.sql !== sql);
  history.value = [{ sql, time: Date.now() }, ...others].slice(0, maxHistory);
}

export function forgetSaved(title: string): void {
  saved.value = saved.value.filter((entry) => entry.title !== title);
}

export function saveTab({ id, sql }: Tab, title: string): void {
  forgetSaved(title);
  saved.value = [...saved.value, { title, sql }].sort((a, b) => a.title.localeCompare(b.title));
  changeTab(id, { title });
}

/** Saved queries stay, since the user has asked for that. */
export function forgetWork(): void {
  tabs.value = [newTab("", "Query 1")];
  history.value = [];
}
