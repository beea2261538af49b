import { Waves } from "lucide-preact";
import type { JSX } from "preact";
import { catalog } from "../api/catalog.ts";
import { CatalogTree } from "../shell/CatalogTree.tsx";
import { ContainerFrame, chosenEntry, type Section } from "../shell/ContainerFrame.tsx";
import { Empty } from "../ui/layout.tsx";
import { Changes } from "./Changes.tsx";
import { Connect } from "./Connect.tsx";
import { Groups } from "./Groups.tsx";
import { Lake } from "./Lake.tsx";

const sections: [Section, ...Section[]] = [
  { id: "changes", title: "Changes", Body: Changes },
  { id: "groups", title: "Consumer groups", Body: Groups },
  { id: "lake", title: "Versions and files", Body: Lake },
  { id: "connect", title: "Connect", Body: Connect },
];

export function FeedPage(): JSX.Element {
  const entry = chosenEntry();
  return (
    <>
      <CatalogTree page="feed" />
      <main>
        {entry?.status ? (
          <ContainerFrame page="feed" container={entry} sections={sections} />
        ) : (
          catalog.value && (
            <Empty icon={Waves} title="Choose a container">
              <p>Every container has a feed of its changes, and a Delta table that the feed flows into.</p>
            </Empty>
          )
        )}
      </main>
    </>
  );
}
