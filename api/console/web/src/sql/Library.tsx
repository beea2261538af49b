import { Bookmark, Braces, X } from "lucide-preact";
import type { JSX } from "preact";
import { catalog } from "../api/catalog.ts";
import { firstQuery, sqlName } from "../api/names.ts";
import { Button } from "../ui/controls.tsx";
import { moment } from "../ui/format.ts";
import { forgetSaved, history, openQuery, saved } from "./workspace.ts";

/** Where a statement can start from: a table, a saved query or the history. */
export function Library(): JSX.Element {
  const entries = catalog.value?.entries ?? [];
  return (
    <aside class="sidebar">
      <nav aria-label="Queries">
        <h2>Tables</h2>
        {entries.length === 0 && <p>Containers and views appear here.</p>}
        {entries.map((entry) => (
          <button
            key={sqlName(entry)}
            type="button"
            title={`Query this ${entry.kind}`}
            onClick={() => openQuery(firstQuery(sqlName(entry)))}
          >
            <Braces />
            <span>
              {entry.database}.{entry.name}
            </span>
          </button>
        ))}
        <h2>Saved</h2>
        {saved.value.length === 0 && <p>Queries that you save stay in this browser.</p>}
        {saved.value.map(({ title, sql }) => (
          <div key={title} class="with-action">
            <button type="button" title={sql} onClick={() => openQuery(sql, title)}>
              <Bookmark />
              <span>{title}</span>
            </button>
            <Button
              look="quiet"
              icon={X}
              label={`Forget ${title}`}
              onClick={() => confirm(`Forget ${title}?`) && forgetSaved(title)}
            />
          </div>
        ))}
        <h2>History</h2>
        {history.value.length === 0 && <p>Nothing has been run yet.</p>}
        {history.value.map(({ time, sql }) => (
          <button key={sql} type="button" title={`${moment(time)}\n${sql}`} onClick={() => openQuery(sql)}>
            <code>{sql.slice(0, 200)}</code>
          </button>
        ))}
      </nav>
    </aside>
  );
}
