import { Database, Plus, SearchX } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { catalog } from "../api/catalog.ts";
import { sqlName } from "../api/names.ts";
import { mayWrite } from "../api/session.ts";
import { CatalogTree } from "../shell/CatalogTree.tsx";
import { ContainerFrame, chosenEntry, type Section } from "../shell/ContainerFrame.tsx";
import { route } from "../shell/route.ts";
import { Button } from "../ui/controls.tsx";
import { Empty } from "../ui/layout.tsx";
import { Definition } from "./Definition.tsx";
import { Documents } from "./Documents.tsx";
import { NewContainer } from "./NewContainer.tsx";
import { Schema } from "./Schema.tsx";
import { Settings } from "./Settings.tsx";
import { Source } from "./Source.tsx";

const sections: [Section, ...Section[]] = [
  { id: "documents", title: "Documents", Body: Documents },
  { id: "schema", title: "Schema", Body: Schema },
  { id: "settings", title: "Settings", Body: Settings },
];

function Subject({ onCreate }: { onCreate(): void }): JSX.Element | null {
  const [, database, name] = route.value;
  const entry = chosenEntry();
  if (database === "" && name) return <Source key={name} name={name} />;
  if (entry?.status) return <ContainerFrame page="data" container={entry} sections={sections} />;
  if (entry) return <Definition key={sqlName(entry)} entry={entry} />;
  if (!catalog.value) return null;
  if (name)
    return (
      <Empty icon={SearchX} title={`There is no ${database}.${name}`}>
        <p>It may have been dropped.</p>
      </Empty>
    );
  return (
    <Empty icon={Database} title="No containers yet">
      <p>
        A container holds JSON documents, and is at once a table for SQL. Make one and drop a file on it, or run{" "}
        <code>freshet import shop.orders FILE</code>.
      </p>
      {mayWrite() && <Button label="Create the first container" look="primary" icon={Plus} onClick={onCreate} />}
    </Empty>
  );
}

export function DataPage(): JSX.Element {
  const [isCreating, setCreating] = useState(false);
  return (
    <>
      <CatalogTree
        page="data"
        footer={mayWrite() && <Button label="New container" icon={Plus} onClick={() => setCreating(true)} />}
      />
      <main>
        <Subject onCreate={() => setCreating(true)} />
      </main>
      {isCreating && <NewContainer database={chosenEntry()?.database ?? ""} onClose={() => setCreating(false)} />}
    </>
  );
}
