import { CircleCheck, Download, SquareTerminal } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Result, resultAsCsv, type Statement } from "../api/sql.ts";
import { Tree } from "../json/Tree.tsx";
import { elements } from "../json/text.ts";
import { Button } from "../ui/controls.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { bytes, count, duration } from "../ui/format.ts";
import { Grid } from "../ui/Grid.tsx";
import { useAction } from "../ui/hooks.ts";
import { Empty, Problem } from "../ui/layout.tsx";
import { Plan } from "./Plan.tsx";
import { ResultChart } from "./ResultChart.tsx";
import type { Run } from "./runs.ts";
import type { Tab } from "./workspace.ts";

const views = ["Table", "Chart", "Plan"] as const;

function summary({ rows, stats }: Result): string {
  if (!stats) return `Only the first ${count(rows.length, "row")} are shown. The CSV has them all.`;
  return `${count(rows.length, "row")} · ${duration(stats.elapsedMs / 1000)} · ${stats.cached ? "cached" : `${bytes(stats.bytesRead)} read`}`;
}

async function download(statement: Statement, title: string): Promise<void> {
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(await resultAsCsv(statement)),
    download: `${title}.csv`,
  });
  link.click();
  URL.revokeObjectURL(link.href);
}

function ResultGrid({ result: { columns, rows } }: { result: Result }): JSX.Element {
  const [opened, setOpened] = useState<{ row: number; column: number }>();
  const cellsOf = (row: number): string[] => elements(rows[row] ?? "[]");
  if (rows.length === 0)
    return (
      <Empty icon={CircleCheck} title="No rows">
        <p>The statement succeeded.</p>
      </Empty>
    );
  return (
    <>
      <Grid
        label="Result"
        columns={columns}
        rowCount={rows.length}
        cellsOf={cellsOf}
        onOpen={(row, column) => setOpened({ row, column })}
      />
      {opened && (
        <Dialog look="drawer" title={`Row ${count(opened.row + 1)}`} onClose={() => setOpened(undefined)}>
          <div class="tree">
            {cellsOf(opened.row).map((value, i) => (
              <Tree key={i} name={columns[i]?.name ?? ""} value={value} levels={i === opened.column ? 2 : 0} />
            ))}
          </div>
        </Dialog>
      )}
    </>
  );
}

function NoResult({ run }: { run: Run | undefined }): JSX.Element {
  if (run?.error) return <Problem text={run.error} />;
  if (run) return <p class="note">{run.running ? "Running…" : "The query was cancelled."}</p>;
  return (
    <Empty icon={SquareTerminal} title="Run a query">
      <p>
        Each container is a table, with every write up to this moment. Reach into objects with dots, as in{" "}
        <code>customer.city</code>, and into arrays with <code>unnest(items)</code>.
      </p>
    </Empty>
  );
}

export function Results({ tab, run }: { tab: Tab; run: Run | undefined }): JSX.Element {
  const [view, setView] = useState<(typeof views)[number]>("Table");
  const [isLive, setLive] = useState(false);
  const action = useAction();
  const body = (): JSX.Element => {
    // A statement that was refused or cancelled has a plan too, and that is when it is wanted most.
    if (run && view === "Plan") return <Plan key={JSON.stringify(run.statement)} statement={run.statement} />;
    if (!run?.result) return <NoResult run={run} />;
    if (view === "Chart") return <ResultChart tab={tab} result={run.result} isLive={isLive} onLive={setLive} />;
    return <ResultGrid result={run.result} />;
  };
  return (
    <section class="fill" aria-label="Results">
      <div class="tabs">
        {views.map((name) => (
          <button key={name} type="button" aria-current={name === view} onClick={() => setView(name)}>
            {name}
          </button>
        ))}
        <div class="spacer" />
        <span class="muted" role="status">
          {run?.result && summary(run.result)}
        </span>
        {run?.result && run.result.rows.length > 0 && (
          <Button
            label="Download CSV"
            icon={Download}
            hint="Runs the statement again"
            onClick={() => action.run(() => download(run.statement, tab.title))}
          />
        )}
      </div>
      {/* A live chart keeps its last result, and goes on trying. */}
      <Problem text={action.error || (run?.result && run.error)} />
      {run?.result?.stats?.notes?.map((note) => (
        <p key={note} class="note">
          {note}
        </p>
      ))}
      {body()}
    </section>
  );
}
