// biome-ignore-all lint/a11y: the grid itself takes the focus and the keys, and names its active cell
import type { JSX } from "preact";
import { useId, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { isNested, type Json, kindOf, plain, readable } from "../json/text.ts";

export interface GridColumn {
  name: string;
  type?: string;
}

interface GridProps {
  label: string;
  columns: GridColumn[];
  rowCount: number;
  /** Called only for the rows in view. */
  cellsOf(row: number): (Json | undefined)[];
  /** On a click or Enter. */
  onOpen(row: number, column: number): void;
}

const rowHeight = 32;
const spareRows = 8;

function preview(value: Json | undefined): string {
  if (value === undefined) return "";
  return isNested(value) ? readable(value.slice(0, 600)).slice(0, 200) : plain(value).slice(0, 200);
}

function shortType(type: string): string {
  return type.endsWith("]") ? "list" : type.toLowerCase().replace(/^(struct|map|union|enum|timestamp).*/s, "$1");
}

function columnWidths({ columns, rowCount, cellsOf }: GridProps): string {
  const sample = Array.from({ length: Math.min(rowCount, 50) }, (_, row) => cellsOf(row));
  const widths = columns.map(({ name, type = "" }, i) => {
    const longest = Math.max(name.length + shortType(type).length, ...sample.map((cells) => preview(cells[i]).length));
    return Math.min(Math.max(longest, 6), 34) * 7.8 + 34;
  });
  return `${String(rowCount).length * 8 + 30}px ${widths.map((width) => `${Math.ceil(width)}px`).join(" ")} 1fr`;
}

/** A table that draws only the rows in view, and so is as quick with 100,000 as with 10. */
export function Grid(props: GridProps): JSX.Element {
  const { label, columns, rowCount, cellsOf, onOpen } = props;
  const id = useId();
  const [top, setTop] = useState(0);
  const [chosen, setChosen] = useState({ row: 0, column: 0 });
  const gridTemplateColumns = useMemo(() => columnWidths(props), [columns]);
  const firstCells = useMemo(() => cellsOf(0), [columns]);
  const row = Math.min(chosen.row, rowCount - 1);
  const column = Math.min(chosen.column, columns.length - 1);
  const first = Math.max(0, Math.min(top, rowCount) - spareRows);
  const last = Math.min(rowCount, top + Math.ceil(screen.height / rowHeight) + spareRows);

  useLayoutEffect(() => {
    document.getElementById(id)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [chosen]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const grid = event.currentTarget as HTMLElement;
    const page = Math.max(1, Math.floor(grid.clientHeight / rowHeight) - 1);
    const moves: Record<string, [number, number]> = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-page, 0],
      PageDown: [page, 0],
      Home: [-rowCount, 0],
      End: [rowCount, 0],
      Enter: [0, 0],
    };
    const move = moves[event.key];
    if (!move) return;
    event.preventDefault();
    if (event.key === "Enter") onOpen(row, column);
    const next = Math.max(0, Math.min(row + move[0], rowCount - 1));
    grid.scrollTop = Math.min(next * rowHeight, Math.max(grid.scrollTop, (next + 2) * rowHeight - grid.clientHeight));
    setTop(Math.floor(grid.scrollTop / rowHeight));
    setChosen({ row: next, column: Math.max(0, Math.min(column + move[1], columns.length - 1)) });
  };

  const drawRow = (r: number): JSX.Element => {
    const cells = cellsOf(r);
    const open = (c: number): void => {
      setChosen({ row: r, column: c });
      onOpen(r, c);
    };
    return (
      <div key={r} role="row" aria-rowindex={r + 2} style={{ gridTemplateColumns, top: `${(r + 1) * rowHeight}px` }}>
        <div role="rowheader" onClick={() => open(0)}>
          {r + 1}
        </div>
        {columns.map((_, c) => (
          <div
            key={c}
            role="gridcell"
            id={r === row && c === column ? id : undefined}
            class={cells[c] && kindOf(cells[c])}
            onClick={() => open(c)}
          >
            {preview(cells[c])}
          </div>
        ))}
      </div>
    );
  };

  return (
    <div
      class="grid"
      role="grid"
      tabIndex={0}
      aria-label={label}
      aria-rowcount={rowCount + 1}
      aria-activedescendant={id}
      onKeyDown={onKeyDown}
      onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / rowHeight))}
    >
      <div role="rowgroup" style={{ height: `${(rowCount + 1) * rowHeight}px` }}>
        <div role="row" class="head" aria-rowindex={1} style={{ gridTemplateColumns }}>
          <div role="columnheader" aria-label="Row" />
          {columns.map(({ name, type }, c) => (
            <div
              key={c}
              role="columnheader"
              title={type}
              class={kindOf(firstCells[c] ?? "null") === "number" ? "right" : undefined}
            >
              {name} <small>{type && shortType(type)}</small>
            </div>
          ))}
        </div>
        {Array.from({ length: Math.max(0, last - first) }, (_, i) => drawRow(first + i))}
      </div>
    </div>
  );
}
