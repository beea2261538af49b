import type { JSX } from "preact";
import { report } from "../api/http.ts";
import { bytes } from "../ui/format.ts";
import { useLoaded } from "../ui/hooks.ts";
import { Await, Card } from "../ui/layout.tsx";
import { Table, type TableColumn } from "../ui/Table.tsx";

interface Use {
  period: string;
  bytes: number;
  limit: number;
}

const columns: TableColumn<Use>[] = [
  { title: "Period", cell: ({ period }) => (period === "day" ? "Today" : `This ${period}`) },
  {
    title: "Share used",
    cell: (use) =>
      use.limit > 0 && <progress aria-label={`Used this ${use.period}`} value={use.bytes} max={use.limit} />,
  },
  { title: "Processed", look: "number", cell: (use) => bytes(use.bytes) },
  { title: "Limit", look: "number", cell: ({ limit }) => (limit > 0 ? bytes(limit) : "None") },
];

export function Budgets(): JSX.Element {
  const loaded = useLoaded(() => report<{ limits: { query: number }; periods: Use[] }>("/budget"), { everyMs: 2000 });
  const perQuery = loaded.value?.limits.query;
  return (
    <Card
      title="SQL budgets"
      action={
        <span class="muted">
          {perQuery ? (
            `${bytes(perQuery)} a query`
          ) : (
            <>
              Set with <code>freshet budget</code>
            </>
          )}
        </span>
      }
    >
      <Await loaded={loaded}>{({ periods }) => <Table rows={periods} columns={columns} empty="" />}</Await>
    </Card>
  );
}
