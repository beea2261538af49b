import { signal } from "@preact/signals";
import { messageOf, report } from "./http.ts";
import type { Name } from "./names.ts";
import { systemRows } from "./sql.ts";
import { type ContainerStatus, readStatus } from "./status.ts";

export interface Entry extends Name {
  kind: string;
  /** Of a container. */
  status?: ContainerStatus;
  /** Of a view. */
  definition?: string | null;
}

export interface Catalog {
  databases: string[];
  entries: Entry[];
}

export const catalog = signal<Catalog | undefined>(undefined);
export const catalogError = signal("");

let definitions: Entry[] = [];
let latest = 0;

/** Lists databases and containers again. It needs no SQL, so it is cheap and works while SQL does not. */
export async function refreshContainers(): Promise<void> {
  const turn = ++latest;
  try {
    const [status, listed] = await Promise.all([
      readStatus(),
      report<{ Databases: { id: string }[] }>("/dbs", { headers: { "x-ms-max-item-count": "-1" } }),
    ]);
    if (turn !== latest && catalog.peek()) return;
    const containers = (status.containers ?? []).map(
      (c): Entry => ({ database: c.database, name: c.container, kind: "container", status: c }),
    );
    const entries = [...containers, ...definitions].sort(
      (a, b) => a.database.localeCompare(b.database) || a.name.localeCompare(b.name),
    );
    const databases = new Set([...listed.Databases.map(({ id }) => id), ...entries.map((entry) => entry.database)]);
    catalog.value = { databases: [...databases].sort(), entries };
    catalogError.value = "";
  } catch (error) {
    catalogError.value = messageOf(error);
  }
}

export async function refreshCatalog(): Promise<void> {
  const views = "SELECT database, name, kind, definition FROM sys.tables WHERE kind <> 'container'";
  const listing = systemRows<Entry>(views).catch(() => definitions); // the SQL page shows why SQL fails
  await refreshContainers();
  definitions = await listing;
  await refreshContainers();
}

export function findEntry(database: string | undefined, name: string | undefined): Entry | undefined {
  return catalog.value?.entries.find((entry) => entry.database === database && entry.name === name);
}
