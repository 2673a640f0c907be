import type { ReactElement } from "react";

import type { Column, TreeRow } from "../api/types";
import { actionsFor } from "../shell/actions";
import { Icon } from "../widgets/icon";
import type { Action } from "../widgets/menu";
import { Failed, NoSamples } from "../widgets/states";
import { Amount, Name, PartsBar, plainColumn } from "./columns";
import { Grid, type GridColumn } from "./grid";
import { rankedTitle, type TreeState } from "./use_tree";

// Past DEEPEST levels the indent starts again, and a number gives the depth.
const [INDENT, DEEPEST] = [12, 32];

export const nameOf = (row: TreeRow, columns: Column[]): string =>
  String(row[columns[0]?.title ?? ""] ?? "");

export function TreeGrid(props: {
  label: string;
  tree: TreeState;
  columns: Column[];
  isFlat?: boolean;
  /** Comes before the actions that every row has. */
  firstAction?: (row: TreeRow) => Action[];
}): ReactElement {
  const { tree, columns, isFlat = false } = props;
  const { data, failure, query } = tree.answer;
  if (failure) return <Failed failure={failure} />;
  if (!data) return <div className="fill" />;
  // A search of the top-down tree always keeps its root.
  const isBare = query.search && data.row_count === 1 && data.rows[0]?.is_match === false;
  if (!data.row_count || !data.whole || (isBare && data.rows[0]?.is_open))
    return <NoSamples isSearched={!!(data.whole && query.search)} />;

  function onKey(key: string, row: TreeRow): boolean {
    const at = tree.cursor ?? 0;
    if (isFlat) return false;
    if (key === "ArrowRight") {
      if (row.is_open) tree.moveTo(at + 1);
      else if (row.has_children) tree.setOpen([row], true);
    } else if (key === "ArrowLeft") {
      let parent = at;
      while (row.depth > 0 && (tree.rowAt(parent)?.depth ?? -1) >= row.depth) parent--;
      if (row.is_open && row.has_children) tree.setOpen([row], false);
      else tree.moveTo(parent);
    } else {
      return false;
    }
    return true;
  }

  const nameCell = (row: TreeRow): ReactElement => (
    <>
      {!isFlat && (
        <span
          className="twisty"
          style={{ marginLeft: (row.depth % DEEPEST) * INDENT }}
          onClick={() => row.has_children && tree.setOpen([row], !row.is_open)}
          onDoubleClick={(event) => event.stopPropagation()}
        >
          {row.has_children && <Icon name={row.is_open ? "down" : "right"} />}
        </span>
      )}
      {row.depth >= DEEPEST && <span className="tag">{row.depth}</span>}
      <Name name={nameOf(row, columns)} kind={row.kind} />
    </>
  );

  const longest = [tree.head, data]
    .flatMap((page) => page?.rows ?? [])
    .reduce((most, { share }) => Math.max(most, share), Number.MIN_VALUE);
  const deepest = data.rows.reduce((most, { depth }) => Math.max(most, depth % DEEPEST), 0);
  const shown = columns.map((column, index): GridColumn<TreeRow> => {
    if (index === 0)
      return { title: column.title, width: 260 + INDENT * deepest, grows: true, cell: nameCell };
    if (column.title !== rankedTitle(data)) return plainColumn(column);
    const cell = (row: TreeRow): ReactElement => (
      <>
        <PartsBar row={row} title={column.title} length={(100 * row.share) / longest} />
        <Amount row={row} column={column} />
      </>
    );
    return { title: column.title, width: 170, isNumber: true, className: "ranked", cell };
  });

  return (
    <Grid
      label={props.label}
      role={isFlat ? "grid" : "treegrid"}
      columns={shown}
      rowCount={data.row_count}
      rowAt={tree.rowAt}
      rowProps={(row) =>
        isFlat
          ? {}
          : {
              "aria-level": row.depth + 1,
              "aria-expanded": row.has_children ? row.is_open : undefined,
              className: row.is_match ? "match" : undefined,
            }
      }
      isBusy={!tree.answer.isCurrent}
      cursor={tree.cursor}
      subject={tree.subject}
      onCursor={tree.moveTo}
      actions={(row) => [
        ...(props.firstAction?.(row) ?? []),
        ...actionsFor({ ...row, name: nameOf(row, columns) }),
      ]}
      onKey={onKey}
      onCopy={tree.copyCsv}
      onScroll={tree.onScroll}
      sorting={tree.sorting}
    />
  );
}
