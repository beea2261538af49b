import { Users } from "lucide-preact";
import type { JSX } from "preact";
import { report } from "../api/http.ts";
import { containerPath, type Name } from "../api/names.ts";
import { count, duration } from "../ui/format.ts";
import { useLoaded } from "../ui/hooks.ts";
import { Await, Badge, Empty } from "../ui/layout.tsx";
import { Table, type TableColumn } from "../ui/Table.tsx";

interface Group {
  name: string;
  members: number;
  position: number;
  lagChanges: number;
  lagSeconds: number;
  outOfRetention: boolean;
}

function stateOf(group: Group): JSX.Element {
  if (group.outOfRetention) return <Badge tone="bad">out of retention: reset it</Badge>;
  return group.lagChanges > 0 ? <Badge tone="warn">behind</Badge> : <Badge tone="good">up to date</Badge>;
}

const columns: TableColumn<Group>[] = [
  { title: "Group", look: "code", cell: (group) => group.name },
  { title: "State", cell: stateOf },
  { title: "Members", look: "number", cell: (group) => count(group.members) },
  { title: "Position", look: "number", cell: (group) => count(group.position) },
  { title: "Lag", look: "number", cell: (group) => count(group.lagChanges, "change") },
  { title: "Oldest waiting", look: "number", cell: (group) => duration(group.lagSeconds) },
];

export function Groups({ container }: { container: Name }): JSX.Element {
  const loaded = useLoaded(() => report<{ groups: Group[] | null }>(`${containerPath(container)}/groups`), {
    everyMs: 2000,
  });
  return (
    <Await loaded={loaded}>
      {({ groups }) =>
        groups?.length ? (
          <Table rows={groups} columns={columns} empty="" />
        ) : (
          <Empty icon={Users} title="No consumer groups">
            <p>
              A group remembers how far its members have read. The first member makes it:{" "}
              <code>freshet feed DB.CONTAINER --group NAME</code>.
            </p>
          </Empty>
        )
      }
    </Await>
  );
}
