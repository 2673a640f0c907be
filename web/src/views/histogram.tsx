// For how long each number of CPUs was busy at once.
import type { ReactElement } from "react";

import type { Sheet } from "../api/types";
import { capitalized, formatValue } from "../format";

const MOST_LABELS = 16;

export function Histogram({ table }: { table: Sheet }): ReactElement {
  const bars = table.rows.map((row) => ({
    cpus: String(row["Busy CPUs"]),
    band: String(row.Band).toLowerCase(),
    time: Number(row["Elapsed Time"]),
    share: formatValue(row["% of Elapsed Time"], "percent"),
  }));
  const tallest = Math.max(...bars.map(({ time }) => time));
  const step = Math.ceil((bars.length - 1) / MOST_LABELS);
  return (
    <figure className="histogram">
      <ol>
        {bars.map(({ cpus, band, time, share }, index) => {
          const text = `${cpus} busy for ${formatValue(time, "seconds")} (${share})`;
          return (
            <li key={cpus} title={text} aria-label={text}>
              <span className="column">
                <span className={`band-${band}`} style={{ height: `${(100 * time) / tallest}%` }}>
                  {(step === 1 || time === tallest) && <b>{formatValue(time, "seconds")}</b>}
                </span>
              </span>
              <span className="tick">{index % step === 0 && cpus}</span>
            </li>
          );
        })}
      </ol>
      <figcaption>
        <span className="muted">Elapsed time, by the number of logical CPUs at work</span>
        <span className="legend">
          {[...new Set(bars.map(({ band }) => band))].map((band) => (
            <span key={band}>
              <i className={`band-${band}`} />
              {capitalized(band)}
            </span>
          ))}
        </span>
      </figcaption>
    </figure>
  );
}
