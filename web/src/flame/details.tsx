// The words around a flame graph.
import type { ReactElement } from "react";

import type { Flame, FlameNode } from "../api/types";
import { formatValue, shareOf, signed } from "../format";
import { Name } from "../grid/columns";
import { CATEGORIES, categoryOf } from "./paint";

export function changeText(before: number, after: number, unit: string | null): string {
  const ratio = before ? signed((100 * (after - before)) / before, "percent") : "new";
  return `${signed(after - before, unit)} (${ratio})`;
}

export function NodeDetails({ flame, node }: { flame: Flame; node: FlameNode }): ReactElement {
  const { unit } = flame;
  const rows = [
    ["Total", node.total, node.before],
    ["Self", node.self, node.self_before],
  ] as const;
  return (
    <>
      <div className="line">
        <Name name={node.name} kind={node.kind} />
      </div>
      {node.function && <div className="muted text">{node.module}</div>}
      <table>
        <tbody>
          {rows.map(([title, value, before]) => (
            <tr key={title}>
              <th>{title}</th>
              {before !== undefined && <td>{formatValue(before, unit)} →</td>}
              <td>
                <strong>{formatValue(value, unit)}</strong>
              </td>
              <td>
                {before === undefined
                  ? shareOf(value, flame.whole)
                  : value + before > 0 && changeText(before, value, unit)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

export function Legend({ flame }: { flame: Flame }): ReactElement {
  const present = new Set<string>(flame.nodes.filter(({ depth }) => depth).map(categoryOf));
  const entries =
    flame.whole_before === undefined
      ? Object.entries(CATEGORIES).filter(([name]) => present.has(name))
      : Object.entries({ faster: "Less", other: "The same", slower: "More" });
  return (
    <span className="legend">
      {entries.map(([name, title]) => (
        <span key={name}>
          <i style={{ background: `var(--flame-${name})` }} />
          {title}
        </span>
      ))}
    </span>
  );
}
