// How many frames took how long.
import type { ReactElement } from "react";

import type { Sheet } from "../api/types";
import { count, duration, formatValue, plural } from "../format";

const MOST_LABELS = 8;

export function FrameHistogram({ table }: { table: Sheet }): ReactElement {
  const tallest = Math.max(...table.rows.map((row) => Number(row["Frame Count"])));
  const step = Math.ceil(table.rows.length / MOST_LABELS);
  return (
    <figure className="histogram">
      <ol>
        {table.rows.map((row, index) => {
          const frames = Number(row["Frame Count"]);
          const [from, until] = [row["At Least"], row.Under].map((time) => duration(Number(time)));
          const share = formatValue(row["% of Frames"], "percent");
          const text = `${plural(frames, "frame")} of ${from} to ${until} (${share})`;
          return (
            <li key={index} title={text} aria-label={text}>
              <span className="column">
                <span className="frames" style={{ height: `${(100 * frames) / tallest}%` }}>
                  {frames > 0 && <b>{count(frames)}</b>}
                </span>
              </span>
              <span className="tick">{index % step === 0 && from}</span>
            </li>
          );
        })}
      </ol>
      <figcaption>
        <span className="muted text">Frames of {table.rows[0]?.["Frame Domain"]}, by length</span>
      </figcaption>
    </figure>
  );
}
