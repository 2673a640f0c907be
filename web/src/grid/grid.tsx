// A table of any length, which draws only the rows in view.
import {
  type CSSProperties,
  type HTMLAttributes,
  type KeyboardEvent,
  memo,
  type ReactElement,
  type ReactNode,
  useEffect,
  useId,
  useLayoutEffect,
  useState,
} from "react";

import { clamp, classes } from "../format";
import { type Action, asksForMenu, openMenu } from "../widgets/menu";
import { useVirtual } from "../widgets/virtual";
import { Header, type Sorting } from "./header";

const [HEADER_HEIGHT, ROW_HEIGHT, SPARE_ROWS] = [34, 24, 6];

export interface GridColumn<Row> {
  title: string;
  width: number;
  /** Takes the room that the others leave. */
  grows?: boolean;
  isNumber?: boolean;
  className?: string;
  cell: (row: Row, index: number) => ReactNode;
}

interface GridProps<Row> {
  label: string;
  role?: "grid" | "treegrid";
  className?: string;
  rowHeight?: number;
  columns: GridColumn<Row>[];
  rowCount: number;
  /** Undefined for a row that has yet to arrive. */
  rowAt: (index: number) => Row | undefined;
  rowProps?: (row: Row, index: number) => HTMLAttributes<HTMLElement>;
  cursor: number | null;
  /** The cursor is brought into view when it moves, and when this changes. */
  subject?: string;
  /** When the cursor is moved from outside, its row gets room above and below. */
  centresCursor?: boolean;
  onCursor: (index: number) => void;
  /** The first is what Enter and a double click do. */
  actions?: (row: Row) => Action[];
  /** Returns whether it used the key. */
  onKey?: (key: string, row: Row) => boolean;
  /** Newer rows are on their way. */
  isBusy?: boolean;
  onCopy: () => void;
  onScroll?: (first: number) => void;
  sorting?: Sorting;
}

function PlainRow<Row>(props: {
  grid: GridProps<Row>;
  id: string;
  index: number;
  top: number;
}): ReactElement {
  const { grid, id, index, top } = props;
  const { columns, rowAt, cursor, onCursor, actions, rowHeight = ROW_HEIGHT } = grid;
  const row = rowAt(index);
  const own = row && grid.rowProps?.(row, index);
  return (
    <div
      id={id}
      role="row"
      aria-rowindex={index + 2}
      aria-selected={index === cursor}
      {...own}
      className={classes("row", index % 2 === 1 && "odd", !row && "absent", own?.className)}
      style={{ ...own?.style, top, height: rowHeight }}
      onPointerDown={() => onCursor(index)}
      onDoubleClick={() => row && actions?.(row)[0]?.run()}
      onContextMenu={(event) => {
        if (!row || !actions) return;
        event.preventDefault();
        openMenu({ x: event.clientX, y: event.clientY }, actions(row));
      }}
    >
      {row &&
        columns.map((column) => (
          <div
            key={column.title}
            role="gridcell"
            className={classes("cell", column.isNumber && "number", column.className)}
          >
            {column.cell(row, index)}
          </div>
        ))}
    </div>
  );
}

// Scrolling then draws only the rows that come into view.
const GridRow = memo(PlainRow) as typeof PlainRow;

export function Grid<Row>(props: GridProps<Row>): ReactElement {
  const {
    columns,
    rowCount,
    rowAt,
    cursor,
    onCursor,
    actions,
    onScroll,
    rowHeight = ROW_HEIGHT,
  } = props;
  const {
    scroller,
    width: room,
    first,
    end,
    contentHeight,
    topOf,
    reveal,
  } = useVirtual(rowCount, rowHeight, HEADER_HEIGHT);
  const [widths, setWidths] = useState(new Map<string, number>());
  const id = useId();
  useLayoutEffect(() => {
    const isFromOutside =
      document.activeElement !== scroller.current && !scroller.current?.matches(":active");
    if (cursor !== null) reveal(cursor, props.centresCursor && isFromOutside);
  }, [cursor, props.subject, props.centresCursor, scroller, reveal]);
  useEffect(() => onScroll?.(first), [onScroll, first]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.target !== event.currentTarget || event.altKey) return;
    const row = cursor === null ? undefined : rowAt(cursor);
    const page = Math.max(1, end - first - 2);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
    const step = { ...steps, End: Infinity, Home: -Infinity }[event.key];
    if (event.ctrlKey || event.metaKey) {
      if (event.key !== "c" || getSelection()?.toString()) return;
      props.onCopy();
    } else if (step) {
      onCursor(clamp((cursor ?? -1) + step, 0, rowCount - 1));
    } else if (row && event.key === "Enter") {
      actions?.(row)[0]?.run();
    } else if (row && asksForMenu(event)) {
      const element = document.getElementById(`${id}${cursor}`) ?? event.currentTarget;
      openMenu(element, actions?.(row) ?? []);
    } else if (!row || !props.onKey?.(event.key, row)) {
      return;
    }
    event.preventDefault();
  }

  const tracks = columns.map(({ title, width, grows }) =>
    grows && !widths.has(title) ? `minmax(${width}px, 1fr)` : `${widths.get(title) ?? width}px`,
  );
  const minWidth = columns.reduce((sum, { title, width }) => sum + (widths.get(title) ?? width), 0);
  const layout = { "--tracks": tracks.join(" "), minWidth } as CSSProperties;
  const from = Math.max(0, first - SPARE_ROWS);
  const to = Math.min(rowCount, end + SPARE_ROWS);
  const hasCursor = cursor !== null && cursor >= from && cursor < to;
  return (
    <div
      ref={scroller}
      className={classes("grid", minWidth > room && "wide", props.className)}
      role={props.role ?? "grid"}
      tabIndex={0}
      data-main
      aria-label={props.label}
      aria-busy={props.isBusy}
      aria-rowcount={rowCount + 1}
      aria-activedescendant={hasCursor ? `${id}${cursor}` : undefined}
      onKeyDown={onKeyDown}
    >
      <div style={layout}>
        <Header
          columns={columns}
          height={HEADER_HEIGHT}
          sorting={props.sorting}
          onResize={(title, width) => setWidths(new Map(widths).set(title, width))}
        />
        <div className="rows" role="rowgroup" style={{ height: contentHeight }}>
          {Array.from({ length: Math.max(0, to - from) }, (_, at) => from + at).map((index) => (
            <GridRow
              key={index}
              grid={props}
              id={`${id}${index}`}
              index={index}
              top={topOf(index)}
            />
          ))}
        </div>
      </div>
    </div>
  );
}
