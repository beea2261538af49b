import type { JSX } from "preact";
import { report } from "../api/http.ts";
import type { Statement } from "../api/sql.ts";
import { useLoaded } from "../ui/hooks.ts";
import { Await } from "../ui/layout.tsx";

export function Plan({ statement }: { statement: Statement }): JSX.Element {
  const sql = /^\s*explain\b/i.test(statement.sql) ? statement.sql : `EXPLAIN ${statement.sql}`;
  const loaded = useLoaded(() => report<{ rows: string[][] }>("/sql", { body: JSON.stringify({ ...statement, sql }) }));
  return (
    <Await loaded={loaded}>{({ rows }) => <pre class="plan">{rows.map((row) => row.at(-1)).join("\n")}</pre>}</Await>
  );
}
