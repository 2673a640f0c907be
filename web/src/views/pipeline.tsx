// The top-down tree as a picture: the whole width is all of the core's slots, and each row splits
// the one above.
import type { ReactElement } from "react";

import type { OutlineItem } from "../api/types";
import { classes, formatValue } from "../format";
import { Card } from "../widgets/card";

interface Part {
  item: OutlineItem;
  share: number;
  parts: Part[];
}

/** Below this percentage of the width, a name would be a letter or two. */
const NARROWEST_LABEL = 5;

function nest(items: OutlineItem[]): Part[] {
  const top: Part[] = [];
  const lists = [top];
  for (const item of items) {
    const part: Part = { item, share: Number(item.value), parts: [] };
    if (item.value !== null && item.remark?.startsWith("of ")) lists[item.level - 1]?.push(part);
    lists[item.level] = part.parts;
  }
  return top;
}

function Row(props: { parts: Part[]; whole: number; width: number }): ReactElement {
  const { parts, width } = props;
  // Stalls at the levels of cache are shares of clockticks, and can add up to more than their parent.
  const whole = Math.max(
    props.whole,
    parts.reduce((sum, { share }) => sum + share, 0),
  );
  return (
    <ol>
      {parts.map(({ item, share, parts: below }) => {
        const figure = formatValue(share, "percent");
        const text = `${item.title}: ${figure} ${item.remark ?? ""}`;
        const own = (width * share) / whole;
        return (
          share > 0 && (
            <li
              key={item.id}
              className={`slots-${item.id ?? ""}`}
              style={{ width: `${(100 * share) / whole}%` }}
            >
              <div
                role="img"
                className={classes("part", item.remark?.includes("high:") && "high")}
                title={text}
                aria-label={text}
              >
                {own >= NARROWEST_LABEL && (
                  <>
                    <span className="text">{item.title}</span>
                    <b>{figure}</b>
                  </>
                )}
              </div>
              {below.length > 0 && <Row parts={below} whole={share} width={own} />}
            </li>
          )
        );
      })}
    </ol>
  );
}

/** One for each kind of core. `sections` are the summary's headings, each with its items. */
export function Pipelines(props: { sections: [OutlineItem, OutlineItem[]][] }): ReactElement {
  return (
    <>
      {props.sections.map(([{ id, title }, items]) => {
        const parts = id?.startsWith("top_down") ? nest(items) : [];
        return (
          parts.length > 0 && (
            <Card key={id} title={title}>
              <figure className="pipeline">
                <Row parts={parts} whole={100} width={100} />
                <figcaption className="muted">
                  Only Retiring is useful work. A strong colour marks a share that is over its
                  threshold.
                </figcaption>
              </figure>
            </Card>
          )
        );
      })}
    </>
  );
}
