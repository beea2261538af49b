import type { JSX } from "preact";
import { type Member, readStatus, type Status } from "../api/status.ts";
import { count } from "../ui/format.ts";
import { useLoaded } from "../ui/hooks.ts";
import { Await, Badge, Card, PageHeader, Problem } from "../ui/layout.tsx";
import { Table, type TableColumn } from "../ui/Table.tsx";
import { Budgets } from "./Budgets.tsx";
import { Plots } from "./Plots.tsx";
import { Queries } from "./Queries.tsx";
import { samplingError, seesWholeNode } from "./samples.ts";

function Nodes({ status }: { status: Status }): JSX.Element {
  const columns: TableColumn<Member>[] = [
    {
      title: "Node",
      cell: ({ id }) => (
        <>
          <code>{id}</code> {id === status.node && <Badge>this one</Badge>}
        </>
      ),
    },
    {
      title: "Role",
      cell: ({ role, silent }) => (
        <Badge tone={silent ? "bad" : role === "leader" ? "good" : "info"}>
          {role}
          {silent && ", silent"}
        </Badge>
      ),
    },
    { title: "Address", look: "code", cell: ({ url }) => url },
    { title: "Entries behind", look: "number", cell: ({ lag }) => count(lag) },
  ];
  return <Table rows={status.members ?? []} columns={columns} empty="No member is known." />;
}

export function MonitorPage(): JSX.Element {
  const loaded = useLoaded(readStatus, { everyMs: 2000 });
  const status = loaded.error ? undefined : loaded.value;
  return (
    <main>
      <PageHeader title="Monitor">
        {status &&
          (status.problems?.length ? <Badge tone="bad">Needs attention</Badge> : <Badge tone="good">Healthy</Badge>)}
        <div class="spacer" />
        {status && (
          <span class="muted">Freshet {status.version} · plots are of this node, since this page was opened</span>
        )}
      </PageHeader>
      <Problem text={status?.problems?.join("\n") || samplingError.value} />
      <div class="cards two">
        {seesWholeNode() && <Plots />}
        <Card title="Nodes">
          <Await loaded={loaded}>{(known) => <Nodes status={known} />}</Await>
        </Card>
        {seesWholeNode() ? (
          <Budgets />
        ) : (
          <p class="note">Plots and budgets need a key that is not limited to a database.</p>
        )}
        <div class="whole-row">
          <Queries />
        </div>
      </div>
    </main>
  );
}
