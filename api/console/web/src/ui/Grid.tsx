// biome-ignore-all lint/a11y: the grid itself takes the focus and the keys, and names its active cell
import type { JSX } from "preact";
import { useId, useMemo, useState } from "preact/hooks";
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
/** Columns are drawn this many pixels beyond the view, and anew after scrolling as far. */
const spareWidth = 400;

function preview(value: Json | undefined): string {
  if (value === undefined) return "";
  return isNested(value) ? readable(value.slice(0, 600)).slice(0, 200) : plain(value).slice(0, 200);
}

function shortType(type: string): string {
  return type.endsWith("]") ? "list" : type.toLowerCase().replace(/^(struct|map|union|enum|timestamp).*/s, "$1");
}

/** Where each column begins, in pixels, and then where the last ends. The rows' numbers come before the first. */
function columnEdges({ columns, rowCount, cellsOf }: GridProps): number[] {
  const sample = Array.from({ length: Math.min(rowCount, 50) }, (_, row) => cellsOf(row));
  const widths = columns.map(({ name, type = "" }, i) => {
    const longest = Math.max(name.length + shortType(type).length, ...sample.map((cells) => preview(cells[i]).length));
    return Math.min(Math.max(longest, 6), 34) * 7.8 + 34;
  });
  const edges = [String(rowCount).length * 8 + 30];
  for (const width of widths) edges.push((edges.at(-1) ?? 0) + Math.ceil(width));
  return edges;
}

/** A table that draws only the cells in view, and so is as quick with 100,000 rows or 1,000 columns as with 10. */
export function Grid(props: GridProps): JSX.Element {
  const { label, columns, rowCount, cellsOf, onOpen } = props;
  const id = useId();
  const [top, setTop] = useState(0);
  const [left, setLeft] = useState(0);
  const [chosen, setChosen] = useState({ row: 0, column: 0 });
  const edges = useMemo(() => columnEdges(props), [columns]);
  const firstCells = useMemo(() => cellsOf(0), [columns]);
  const row = Math.min(chosen.row, rowCount - 1);
  const column = Math.min(chosen.column, columns.length - 1);
  const first = Math.max(0, Math.min(top, rowCount) - spareRows);
  const last = Math.min(rowCount, top + Math.ceil(screen.height / rowHeight) + spareRows);
  const edge = (c: number): number => edges[c] ?? 0;
  const shown = [...columns.entries()].filter(
    ([c]) => edge(c + 1) > left - spareWidth && edge(c) < left + Math.max(screen.width, innerWidth) + 2 * spareWidth,
  );
  // The second track stands for the columns that have scrolled out to the left.
  const tracks = [edge(0), edge(shown[0]?.[0] ?? 0) - edge(0), ...shown.map(([c]) => edge(c + 1) - edge(c))];
  const gridTemplateColumns = `${tracks.join("px ")}px`;

  const follow = (grid: HTMLElement): void => {
    setTop(Math.floor(grid.scrollTop / rowHeight));
    setLeft(grid.scrollLeft - (grid.scrollLeft % spareWidth));
  };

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
    const across = Math.max(0, Math.min(column + move[1], columns.length - 1));
    grid.scrollLeft = Math.min(edge(across) - edge(0), Math.max(grid.scrollLeft, edge(across + 1) - grid.clientWidth));
    follow(grid);
    setChosen({ row: next, column: across });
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
        {shown.map(([c]) => (
          <div
            key={c}
            role="gridcell"
            aria-colindex={c + 2}
            id={r === row && c === column ? id : undefined}
            aria-selected={r === row && c === column}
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
      aria-colcount={columns.length + 1}
      aria-activedescendant={id}
      onKeyDown={onKeyDown}
      onScroll={(event) => follow(event.currentTarget)}
    >
      <div role="rowgroup" style={{ height: `${(rowCount + 1) * rowHeight}px`, width: `${edge(columns.length)}px` }}>
        <div role="row" class="head" aria-rowindex={1} style={{ gridTemplateColumns }}>
          <div role="columnheader" aria-label="Row" />
          {shown.map(([c, { name, type }]) => (
            <div
              key={c}
              role="columnheader"
              aria-colindex={c + 2}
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
