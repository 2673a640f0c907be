// The state of a tree grid. The server flattens, sorts and pages it; the place says what is open.
import { useCallback, useEffect, useState } from "react";

import { getCsv, queryString } from "../api/client";
import { isExported } from "../api/exported";
import type { Query, Tree, TreeRow } from "../api/types";
import { type Answer, useAnswer } from "../api/use_answer";
import { adjust, selectionOf, usePlace } from "../state/place";
import { copy } from "../widgets/toast";
import { type Sorting, sortingOf, sortQuery } from "./header";

// A page reaches at least this far on either side of the rows in view.
const STRIDE = 64;

export interface TreeState {
  answer: Answer<Tree>;
  /** The last page that began with the first row: what does not change with scrolling. */
  head: Tree | undefined;
  cursor: number | null;
  /** Changes when the rows do, but not when one opens or closes. */
  subject: string;
  selected: TreeRow | undefined;
  sorting: Sorting | undefined;
  rowAt: (index: number) => TreeRow | undefined;
  moveTo: (index: number) => void;
  setOpen: (rows: TreeRow[], isOpen: boolean) => void;
  onScroll: (first: number) => void;
  copyCsv: () => void;
}

interface TreeOptions {
  /** Of its names in the place, where a view has several grids. */
  prefix?: string;
  /** The member of the selected row that the place holds. */
  selects?: "id" | "function";
}

/** The column that `share` stands for, and that orders the rows unless another is chosen. */
export const rankedTitle = ({ columns, metric }: Tree): string =>
  columns.some(({ title }) => title === metric) ? metric : `${metric}:Total`;

const orderOf = (query: Query): string => queryString({ ...query, offset: 0, limit: 0, row: null });

export function useTree(route: string | null, asked: Query, options: TreeOptions = {}): TreeState {
  const { prefix = "", selects = "id" } = options;
  const place = usePlace();
  const rowName = selects === "id" ? `${prefix}row` : "function";
  const wanted = place.get(rowName);
  const query: Query = {
    ...selectionOf(place),
    ...sortQuery(place, prefix),
    metric: place.get("metric"),
    open: place.get(`${prefix}open`),
    close: place.get(`${prefix}close`),
    ...asked,
  };
  const order = orderOf(query);

  // Set by the user's last move. It holds until the rows or the place's selection change.
  const [moved, setMoved] = useState<{ index: number; order: string; id?: string | null }>();
  const hasMoved = moved?.order === order && (moved.id === undefined || moved.id === wanted);
  const [offset, setOffset] = useState(0);
  const row = hasMoved ? null : wanted;
  const answer = useAnswer<Tree>(route, { ...query, offset, limit: 4 * STRIDE, row });
  const { data } = answer;
  const rowAt = (index: number): TreeRow | undefined => data?.rows[index - data.offset];

  const [head, setHead] = useState<{ page: Tree; order: string }>();
  if (data && data !== head?.page && (data.offset === 0 || head?.order !== orderOf(answer.query)))
    setHead({ page: data, order: orderOf(answer.query) });

  const lastMove = moved?.order === orderOf(answer.query) && !answer.query.row ? moved.index : 0;
  const found = answer.query.row ? (data?.row_index ?? (selects === "id" ? 0 : null)) : lastMove;
  const cursor = hasMoved ? moved.index : found;
  const underCursor = cursor === null ? undefined : rowAt(cursor);

  // A row that is scrolled out of the page stays selected.
  const subject = orderOf({ ...answer.query, open: null, close: null });
  const [kept, setKept] = useState<{ row: TreeRow; subject: string }>();
  if (underCursor && underCursor !== kept?.row) setKept({ row: underCursor, subject });
  const selected =
    underCursor ?? (cursor !== null && kept?.subject === subject ? kept.row : undefined);

  const arrived = hasMoved && moved.id === undefined ? underCursor?.[selects] : undefined;
  useEffect(() => {
    if (arrived === undefined) return;
    adjust({ [rowName]: arrived });
    setMoved((move) => move && { ...move, id: arrived });
  }, [arrived, rowName]);

  function setOpen(rows: TreeRow[], isOpen: boolean): void {
    const ids = rows.map(({ id }) => id);
    const others = (name: string): string[] =>
      (place.get(prefix + name)?.split(",") ?? []).filter((id) => !ids.includes(id));
    adjust({
      [`${prefix}open`]: [...others("open"), ...(isOpen ? ids : [])].join(","),
      [`${prefix}close`]: [...others("close"), ...(isOpen ? [] : ids)].join(","),
      [rowName]: rows[0]?.[selects] ?? null,
    });
  }

  return {
    answer,
    head: head?.page,
    cursor,
    subject,
    selected,
    rowAt,
    setOpen,
    sorting: isExported ? undefined : sortingOf(place, data ? rankedTitle(data) : null, prefix),
    moveTo: (index) => setMoved({ index, order }),
    onScroll: useCallback((first) => setOffset(Math.max(0, first - (first % STRIDE) - STRIDE)), []),
    copyCsv: () => copy("the rows as CSV", getCsv(route ?? "", query)),
  };
}
