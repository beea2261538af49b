import { Plus, X } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { Button } from "../ui/controls.tsx";
import { Library } from "./Library.tsx";
import { forgetColumns } from "./language.ts";
import { QueryTab } from "./QueryTab.tsx";
import { discard } from "./runs.ts";
import { activeId, activeTab, addTab, closeTab, tabs } from "./workspace.ts";

function close(id: string): void {
  discard(id);
  closeTab(id);
}

function choose(id: string): void {
  activeId.value = id;
}

export function SqlPage(): JSX.Element {
  const active = activeTab();
  useEffect(forgetColumns, []);
  return (
    <>
      <Library />
      <main>
        <nav class="query-tabs" aria-label="Tabs">
          {tabs.value.map(({ id, title }) => (
            <div key={id}>
              <button type="button" aria-current={id === active?.id} onClick={() => choose(id)}>
                {title}
              </button>
              <Button look="quiet" icon={X} label={`Close ${title}`} onClick={() => close(id)} />
            </div>
          ))}
          <Button look="quiet" icon={Plus} label="New tab" onClick={() => addTab()} />
        </nav>
        {active && <QueryTab key={active.id} tab={active} />}
      </main>
    </>
  );
}
