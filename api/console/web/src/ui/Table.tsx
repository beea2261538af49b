import type { ComponentChildren, JSX } from "preact";

export interface TableColumn<Row> {
  title: string;
  look?: "number" | "code" | "actions";
  cell(row: Row): ComponentChildren;
}

interface TableProps<Row> {
  rows: Row[];
  columns: TableColumn<Row>[];
  /** What to say in place of no rows. */
  empty: string;
}

/** A short list. Long ones go in a Grid. */
export function Table<Row>({ rows, columns, empty }: TableProps<Row>): JSX.Element {
  if (rows.length === 0) return <p class="note">{empty}</p>;
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, look }) => (
              <th key={title} class={look}>
                <span>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, i) => (
            <tr key={i}>
              {columns.map(({ title, look, cell }) => (
                <td key={title} class={look}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
