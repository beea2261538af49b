import { Braces, Database, Eye, FileSpreadsheet, Folder } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { catalog, type Entry } from "../api/catalog.ts";
import { session } from "../api/session.ts";
import { compact } from "../ui/format.ts";
import { href, route } from "./route.ts";

interface TreeProps {
  page: "data" | "feed";
  footer?: ComponentChildren;
}

function EntryLink({ page, entry }: { page: string; entry: Entry }): JSX.Element {
  const [, database, name] = route.value;
  const Icon = entry.status ? Braces : entry.kind === "view" ? Eye : FileSpreadsheet;
  return (
    <a
      href={href(page, entry.database, entry.name)}
      title={entry.kind}
      aria-current={entry.database === database && entry.name === name && "page"}
    >
      <Icon />
      <span>{entry.name}</span>
      {entry.status && <small>{compact(entry.status.documents)}</small>}
    </a>
  );
}

/** Only containers have a feed, so that page lists nothing else. */
export function CatalogTree({ page, footer }: TreeProps): JSX.Element {
  const [search, setSearch] = useState("");
  const { databases = [], entries = [] } = catalog.value ?? {};
  const isFound = (name: string): boolean => name.toLowerCase().includes(search.toLowerCase());
  const shown = entries.filter(
    (entry) => (page === "data" || entry.status) && isFound(`${entry.database}.${entry.name}`),
  );
  const sources = page === "data" ? (session.value?.sources ?? []).filter(isFound) : [];
  const [, chosenDatabase, chosenName] = route.value;
  return (
    <aside class="sidebar">
      <input
        type="search"
        aria-label="Search by name"
        placeholder="Search…"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <nav aria-label="Catalog">
        {databases.map((database) => {
          const own = shown.filter((entry) => entry.database === database);
          return (
            (own.length > 0 || isFound(database)) && (
              <details key={database} open>
                <summary>
                  <Database />
                  <span>{database}</span>
                </summary>
                {own.map((entry) => (
                  <EntryLink key={entry.name} page={page} entry={entry} />
                ))}
                {own.length === 0 && <p>No containers</p>}
              </details>
            )
          );
        })}
        {sources.length > 0 && <h2>Data sources</h2>}
        {sources.map((source) => (
          <a
            key={source}
            href={href("data", "", source)}
            aria-current={chosenDatabase === "" && chosenName === source && "page"}
          >
            <Folder />
            <span>{source}</span>
          </a>
        ))}
      </nav>
      {footer}
    </aside>
  );
}
