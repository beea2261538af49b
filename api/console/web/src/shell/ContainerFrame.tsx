import { Play } from "lucide-preact";
import type { ComponentType, JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { catalog, type Entry, findEntry } from "../api/catalog.ts";
import { firstQuery, sqlName } from "../api/names.ts";
import { openQuery } from "../sql/workspace.ts";
import { Button } from "../ui/controls.tsx";
import { count } from "../ui/format.ts";
import { Badge, PageHeader } from "../ui/layout.tsx";
import { href, route } from "./route.ts";

export interface Section {
  id: string;
  title: string;
  Body: ComponentType<{ container: Entry }>;
}

/** What the address names, or else the first container. */
export function chosenEntry(): Entry | undefined {
  const [, database, name] = route.value;
  return name === undefined ? catalog.value?.entries.find((entry) => entry.status) : findEntry(database, name);
}

export function EntryHeader({ entry }: { entry: Entry }): JSX.Element {
  return (
    <PageHeader parent={entry.database} title={entry.name}>
      <Badge>{entry.status ? count(entry.status.documents, "document") : entry.kind}</Badge>
      <div class="spacer" />
      <Button label="Query this" icon={Play} onClick={() => openQuery(firstQuery(sqlName(entry)))} />
    </PageHeader>
  );
}

interface FrameProps {
  page: string;
  container: Entry;
  sections: [Section, ...Section[]];
}

export function ContainerFrame({ page, container, sections }: FrameProps): JSX.Element {
  const section = sections.find(({ id }) => id === route.value[3]) ?? sections[0];
  // Once the address names the container, a new one that sorts before it cannot take its place.
  useLayoutEffect(() => {
    if (route.value[2] === undefined) location.replace(href(page, container.database, container.name));
  }, [route.value]);
  return (
    <>
      <EntryHeader entry={container} />
      <nav class="tabs" aria-label="Sections">
        {sections.map(({ id, title }) => (
          <a
            key={id}
            href={href(page, container.database, container.name, id)}
            aria-current={id === section.id && "page"}
          >
            {title}
          </a>
        ))}
      </nav>
      <section.Body key={sqlName(container)} container={container} />
    </>
  );
}
