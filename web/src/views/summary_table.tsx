import type { ReactElement, ReactNode } from "react";

import { isExported } from "../api/exported";
import type { Column, Fields, Sheet } from "../api/types";
import { classes, duration, formatValue } from "../format";
import { viewPlace } from "../state/place";
import { Bar, Link } from "../widgets/controls";

/** The key that a table's first column shows, where bottom-up has more to say about a row. */
const KEYS: Record<string, string | undefined> = {
  Function: "function",
  "Sync Object": "sync-obj",
  "Memory Object": "memory-object",
  "Memory Level": "memory-level",
  "Cache Line": "cache-line",
  "Task Type": "task",
};

/** Tables of slices, whose lengths may be far under a millisecond. */
const FINE = ["Task Type", "Frame Domain", "User Sync Object"];

function cell(row: Fields, { title, unit }: Column, isFirst: boolean): ReactNode {
  const value = row[title];
  const isFine = unit === "seconds" && typeof value === "number" && FINE.some((key) => key in row);
  const text = isFine ? duration(value) : formatValue(value, unit);
  const key = KEYS[title];
  if (isFirst && key && text !== "[Others]" && (key === "function" || !isExported)) {
    const place = viewPlace("bottom-up", { search: text, "group-by": key !== "function" && key });
    return <Link to={place}>{text}</Link>;
  }
  if (!title.startsWith("% of")) return text;
  return (
    <span className="share">
      <Bar share={Number(row[title])} />
      <span>{text}</span>
    </span>
  );
}

export function SummaryTable({ title, table }: { title: string; table: Sheet }): ReactElement {
  const columns = table.columns.filter((column) =>
    table.rows.some((row) => row[column.title] !== null),
  );
  const classOf = (column: Column, index: number): string =>
    classes(
      column.unit ? "number" : index > 0 && "muted",
      column.title.startsWith("95%") && "muted",
    );
  return (
    <table className="sheet" aria-label={title}>
      <thead>
        <tr>
          {columns.map((column, index) => (
            <th key={column.title} className={classOf(column, index)}>
              {column.title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {table.rows.map((row, at) => (
          <tr key={at}>
            {columns.map((column, index) => (
              <td
                key={column.title}
                className={classOf(column, index)}
                title={String(row[column.title] ?? "")}
              >
                {cell(row, column, index === 0)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
