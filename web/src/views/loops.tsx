// The hottest loops, each with a bar of its scalar and vector shares.
import type { ReactElement } from "react";

import { isExported } from "../api/exported";
import type { Fields, Sheet } from "../api/types";
import { formatValue } from "../format";
import { type Change, viewPlace } from "../state/place";
import { Link } from "../widgets/controls";

export const AS_LOOPS: Change = { "loop-mode": "loop-and-function" };
const WIDTHS = ["Scalar", "128-bit", "256-bit", "512-bit", "Scalable"];
const classOf = (width: string): string => `width-${width.toLowerCase()}`;

function Widths({ row }: { row: Fields }): ReactElement {
  const present = WIDTHS.filter((width) => Number(row[width]) > 0);
  if (!present.length) return <span className="muted">n/a</span>;
  const text = present.map((width) => `${width} ${formatValue(row[width], "percent")}`).join(", ");
  return (
    <span className="widths" role="img" aria-label={text} title={text}>
      {present.map((width) => (
        <span key={width} className={classOf(width)} style={{ width: `${row[width]}%` }}>
          {Number(row[width]) >= 30 && formatValue(row[width], "percent")}
        </span>
      ))}
    </span>
  );
}

export function Loops({ title, table }: { title: string; table: Sheet }): ReactElement {
  const numbers = table.columns.filter(({ unit, title }) => unit && !WIDTHS.includes(title));
  return (
    <>
      <table className="sheet" aria-label={title}>
        <thead>
          <tr>
            <th>Loop</th>
            {numbers.map((column) => (
              <th key={column.title} className="number">
                {column.title}
              </th>
            ))}
            <th>Instruction Set</th>
            <th>Widths</th>
          </tr>
        </thead>
        <tbody>
          {table.rows.map((row, at) => {
            const search = String(row.Loop);
            return (
              <tr key={at}>
                <td title={search}>
                  {isExported ? (
                    search
                  ) : (
                    <Link to={viewPlace("bottom-up", { ...AS_LOOPS, search })}>{search}</Link>
                  )}
                </td>
                {numbers.map((column) => (
                  <td key={column.title} className="number">
                    {formatValue(row[column.title], column.unit)}
                  </td>
                ))}
                <td className="muted">{row["Instruction Set"] ?? "n/a"}</td>
                <td>
                  <Widths row={row} />
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      <p className="legend widths-legend">
        {WIDTHS.filter((width) => table.columns.some((column) => column.title === width)).map(
          (width) => (
            <span key={width}>
              <i className={classOf(width)} />
              {width}
            </span>
          ),
        )}
      </p>
    </>
  );
}
