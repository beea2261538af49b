import { ChartLine } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import type { Result } from "../api/sql.ts";
import { Check, Choice } from "../ui/controls.tsx";
import { count } from "../ui/format.ts";
import { repeat } from "../ui/hooks.ts";
import { Empty } from "../ui/layout.tsx";
import { Plot } from "../ui/Plot.tsx";
import type { PlotKind } from "../ui/plotOptions.ts";
import { rerun } from "./runs.ts";
import { draw, isNumeric, settle } from "./series.ts";
import { type ChartChoice, changeTab, type Tab } from "./workspace.ts";

interface ChartProps {
  tab: Tab;
  result: Result;
  isLive: boolean;
  onLive(isLive: boolean): void;
}

export function ResultChart({ tab, result, isLive, onLive }: ChartProps): JSX.Element {
  const choice = useMemo(() => settle(result, tab.chart), [result, tab.chart]);
  const drawing = useMemo(() => draw(result, choice), [choice]);
  const choose = (change: Partial<ChartChoice>): void => changeTab(tab.id, { chart: { ...choice, ...change } });
  // Asking again is cheap: the node's cache answers until a write changes one of the query's containers.
  useEffect(() => (isLive ? repeat(() => rerun(tab.id), 1000) : undefined), [isLive]);
  const numeric = result.columns.filter(isNumeric).map(({ name }) => name);
  return (
    <>
      <div class="toolbar plain">
        <Choice
          label="Kind"
          options={["line", "bar", "scatter"]}
          value={choice.kind}
          onChange={(kind) => choose({ kind: kind as PlotKind })}
        />
        <Choice
          label="Across"
          options={result.columns.map(({ name }) => name)}
          value={choice.x}
          onChange={(x) => choose({ x })}
        />
        <Choice
          label="Values"
          options={[["", "All numbers"], ...numeric]}
          value={choice.y}
          onChange={(y) => choose({ y })}
        />
        <Choice
          label="Split by"
          options={[["", "Nothing"], ...result.columns.map(({ name }) => name).filter((name) => name !== choice.x)]}
          value={choice.split}
          onChange={(split) => choose({ split })}
        />
        <span class="muted spacer">
          {drawing.rows < result.rows.length && `Only the first ${count(drawing.rows, "row")} are drawn. `}
          {drawing.series.length < drawing.allSeries &&
            `Only ${drawing.series.length} of ${count(drawing.allSeries)} series are drawn.`}
        </span>
        <Check label="Live" checked={isLive} onChange={onLive} />
      </div>
      {drawing.series.length > 0 ? (
        <Plot
          key={`${choice.kind} ${!drawing.categories}`}
          label={`A ${choice.kind} chart by ${choice.x}`}
          kind={choice.kind}
          {...drawing}
        />
      ) : (
        <Empty icon={ChartLine} title="Nothing to draw">
          <p>
            A chart needs a column to go across and another of numbers, as in{" "}
            <code>SELECT status, count(*) … GROUP BY 1</code>.
          </p>
        </Empty>
      )}
    </>
  );
}
