import type { ReactElement } from "react";

import type { Query } from "../api/types";
import { classes } from "../format";
import { go } from "../state/place";
import { drag } from "../widgets/drag";
import { Icon } from "../widgets/icon";

const NARROWEST = 48;

export interface Sorting {
  title: string | null;
  isAscending: boolean;
  choose: (title: string, isAscending: boolean) => void;
}

/** `prefix` tells apart the names in the place of several grids in one view. */
export function sortQuery(place: URLSearchParams, prefix = ""): Query {
  return {
    "sort-asc": place.get(`${prefix}sort-asc`),
    "sort-desc": place.get(`${prefix}sort-desc`),
  };
}

export function sortingOf(place: URLSearchParams, usual: string | null, prefix = ""): Sorting {
  const [up, down] = [`${prefix}sort-asc`, `${prefix}sort-desc`];
  return {
    title: place.get(up) ?? place.get(down) ?? usual,
    isAscending: place.has(up),
    choose: (title, isAscending) =>
      go({ [up]: isAscending && title, [down]: !isAscending && title, [`${prefix}row`]: null }),
  };
}

/** "CPU Time:Effective Time:Poor" as "CPU Time" above "Poor". The upper line may be empty. */
export function titleLines(title: string): [string, string] {
  const [first = "", ...rest] = title.split(":");
  const suffix = /^(Total|Self)$/.test(rest.at(-1) ?? "") ? 2 : 1;
  return rest.length ? [first, rest.slice(-suffix).join(": ")] : ["", first];
}

function Title({ title }: { title: string }): ReactElement {
  const [above, below] = titleLines(title);
  return (
    <span className="title">
      <small>{above}</small>
      {below}
    </span>
  );
}

export function Header(props: {
  columns: { title: string; isNumber?: boolean; className?: string }[];
  height: number;
  sorting?: Sorting;
  onResize: (title: string, width: number) => void;
}): ReactElement {
  const { sorting } = props;
  return (
    <div className="header" role="row" aria-rowindex={1} style={{ height: props.height }}>
      {props.columns.map(({ title, isNumber = false, className }) => {
        const isSorted = sorting?.title === title;
        const order = sorting?.isAscending ? "ascending" : "descending";
        return (
          <div
            key={title}
            role="columnheader"
            title={title}
            aria-label={title}
            aria-sort={isSorted ? order : undefined}
            className={classes("heading", isNumber && "number", className)}
          >
            {sorting ? (
              <button
                type="button"
                onClick={() => sorting.choose(title, isSorted ? !sorting.isAscending : !isNumber)}
              >
                <Title title={title} />
                {isSorted && <Icon name={sorting.isAscending ? "up" : "down"} />}
              </button>
            ) : (
              <Title title={title} />
            )}
            <span
              className="resizer"
              onPointerDown={(press) => {
                const width = press.currentTarget.parentElement?.offsetWidth ?? NARROWEST;
                drag(press, (dx) => props.onResize(title, Math.max(NARROWEST, width + dx)));
              }}
            />
          </div>
        );
      })}
    </div>
  );
}
