// From the columns that an answer lists to those of a grid, so that a new one needs no code here.
import type { ReactElement } from "react";

import type { Column, Fields, Kind, Tree } from "../api/types";
import { classes, formatValue, percent } from "../format";
import { usePreference } from "../state/preferences";
import { Button } from "../widgets/controls";
import { openMenu } from "../widgets/menu";
import type { GridColumn } from "./grid";
import { titleLines } from "./header";

const RARELY_WANTED = /^(Function \(Full\)|Start Address|95% |Sample Count)|:Effective Time/;
const DETAIL_OF_TREE =
  /^Hardware Event Count:|^(Retiring|Front-End Bound|Bad Speculation):(?!Total|Self)/;
const RATIOS = /^CPI Rate|Misses per 1000/;
const OFTEN_ZERO = /:(Spin|Overhead) Time/;
/** The parts of CPU time, which share one bar, and the class that colours each. */
const PARTS = {
  "Effective Time:Idle": "band-idle",
  "Effective Time:Poor": "band-poor",
  "Effective Time:Ok": "band-ok",
  "Effective Time:Ideal": "band-ideal",
  "Spin Time": "spinning",
  "Overhead Time": "spinning",
};

export function Amount({ row, column }: { row: Fields; column: Column }): ReactElement {
  const value = row[column.title];
  return (
    <span className={classes("text", value === 0 && "zero")} title={String(value ?? "")}>
      {formatValue(value, column.unit)}
    </span>
  );
}

export function plainColumn<Row extends Fields>(column: Column): GridColumn<Row> {
  const isNumber = column.unit !== null || RATIOS.test(column.title);
  const longest = Math.max(
    ...titleLines(column.title).map((line, at) => line.length * (at ? 1 : 0.85)),
  );
  return {
    title: column.title,
    isNumber,
    width: isNumber ? Math.max(72, 32 + 6.2 * longest) : Math.max(130, 20 + 6.6 * longest),
    className: isNumber ? undefined : "detail",
    cell: (row) => <Amount row={row} column={column} />,
  };
}

/** The name of a frame, marked if it is not a real function. */
export function Name({ name, kind }: { name: string; kind: Kind }): ReactElement {
  return (
    <>
      <span className={`text name ${kind}`} title={name}>
        {name}
      </span>
      {kind === "inlined" && <span className="tag">inlined</span>}
    </>
  );
}

/** `length` is a percentage of the room. The parts that `row` has are coloured. */
export function PartsBar(props: { row: Fields; title: string; length: number }): ReactElement {
  const { row, title } = props;
  const [metric, suffix] = title.split(/(?=:Total$)/);
  const parts = Object.entries(PARTS).flatMap(([part, className]) => {
    const value = Number(row[`${metric}:${part}${suffix ?? ""}`]);
    return value > 0 ? { part, className, share: (100 * value) / Number(row[title]) } : [];
  });
  return (
    <span
      className="bar"
      title={parts.map(({ part, share }) => `${part} ${percent(share)}`).join("\n")}
    >
      <span style={{ width: `${props.length}%` }}>
        {parts.map(({ part, className, share }) => (
          <span key={part} className={className} style={{ width: `${share}%` }} />
        ))}
      </span>
    </span>
  );
}

/** The columns that the user has chosen, or else those with something to say in these rows. */
export function useShownColumns(sheet: Tree | undefined): [Column[], ReactElement] {
  const [chosen, setChosen] = usePreference<Record<string, boolean | undefined>>("columns", {});
  const [name, ...rest] = sheet?.columns ?? [];
  const isNotable = (title: string): boolean => {
    const values = sheet?.rows.map((row) => Number(row[title])) ?? [];
    const main = Math.max(
      ...(sheet?.rows ?? []).map((row) => Number(row[title.replace(OFTEN_ZERO, "")])),
    );
    return Math.max(...values) > main / 20;
  };
  // The top-down tree stands for the dozens of events that it comes from.
  const hasTree = rest.some(({ title }) => title.startsWith("Back-End"));
  const isDetail = (title: string): boolean =>
    hasTree && title !== sheet?.metric && DETAIL_OF_TREE.test(title);
  const isShown = ({ title }: Column): boolean =>
    chosen[title] ??
    (!isDetail(title) &&
      !RARELY_WANTED.test(title) &&
      (!OFTEN_ZERO.test(title) || isNotable(title)));
  // The metric in use comes first, and its parts after it.
  const rank = ({ title }: Column): number =>
    title.includes(sheet?.metric ?? "") ? Number(/:(?!Total$|Self$)/.test(title)) : 2;
  const choices = rest.map((column) => ({
    label: column.title,
    isChecked: isShown(column),
    run: () => setChosen({ ...chosen, [column.title]: !isShown(column) }),
  }));
  const chooser = (
    <Button icon="columns" aria-haspopup onClick={(e) => openMenu(e.currentTarget, choices)}>
      Columns
    </Button>
  );
  return [name ? [name, ...rest.filter(isShown).sort((a, b) => rank(a) - rank(b))] : [], chooser];
}

export function CopyCsv({ onCopy }: { onCopy: () => void }): ReactElement {
  return (
    <Button icon="copy" title="Copy all rows as CSV" onClick={onCopy}>
      Copy CSV
    </Button>
  );
}
