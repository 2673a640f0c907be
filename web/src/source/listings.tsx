// The grids of source lines and of instructions.
import { type CSSProperties, type ReactElement, useMemo } from "react";

import type { Column, Fields, Sheet } from "../api/types";
import { classes, formatValue } from "../format";
import { Grid, type GridColumn } from "../grid/grid";
import { ASSEMBLY, highlighted, SOURCE } from "./highlight";
import { Arrows, gutterWidth, jumpsOf } from "./jumps";

const [ROW_HEIGHT, CHARACTER_WIDTH, WIDEST] = [20, 7.3, 400];

interface ListingProps {
  sheet: Sheet;
  metric: string;
  cursor: number | null;
  onCursor: (index: number) => void;
  onCopy: () => void;
}

/** The columns of a metric: what was spent at a row, and that with what is called from there. */
function metricsOf({ columns }: Sheet, metric: string): [self: Column, total: Column] {
  const titled = (wanted: string): Column | undefined =>
    columns.find(({ title }) => title === wanted);
  const self = titled(metric) ?? columns.find(({ unit }) => unit) ?? { title: metric, unit: null };
  return [self, titled(`${self.title}:Total`) ?? self];
}

/** The indices of the rows that have any time, hottest first. */
export function byHeat(sheet: Sheet | undefined, metric: string): number[] {
  if (!sheet) return [];
  const { title } = metricsOf(sheet, metric)[1];
  const heat = (index: number): number => Number(sheet.rows[index]?.[title]);
  return [...sheet.rows.keys()]
    .filter((index) => heat(index) > 0)
    .sort((a, b) => heat(b) - heat(a));
}

export const isSameLine = (a: Fields | undefined, b: Fields | undefined): boolean =>
  !!a?.["Source Line"] &&
  a["Source Line"] === b?.["Source Line"] &&
  a["Source File"] === b["Source File"];

interface Heat {
  columns: GridColumn<Fields>[];
  styleOf: (row: Fields) => CSSProperties;
}

function heatOf(sheet: Sheet, metric: string): Heat {
  const [self, total] = metricsOf(sheet, metric);
  const hottest = sheet.rows.reduce((most, row) => Math.max(most, Number(row[total.title])), 0);
  const calls = sheet.rows.some(
    (row) => Number(row[total.title]) - Number(row[self.title]) > hottest / 50,
  );
  return {
    columns: (calls ? [self, total] : [self]).map(({ title, unit }) => ({
      title,
      width: 76,
      isNumber: true,
      cell: (row) => (row[title] ? formatValue(row[title], unit) : ""),
    })),
    // The root keeps warm lines visible beside the hottest.
    styleOf: (row) =>
      ({ "--heat": Math.sqrt(Number(row[total.title]) / (hottest || 1)) }) as CSSProperties,
  };
}

function codeColumn(sheet: Sheet, title: string, language: RegExp): GridColumn<Fields> {
  const longest = sheet.rows.reduce(
    (most, row) => Math.max(most, String(row[title] ?? "").length),
    0,
  );
  return {
    title,
    width: 24 + CHARACTER_WIDTH * Math.min(WIDEST, longest),
    grows: true,
    className: "code",
    cell: (row) => (
      <>
        <span>{highlighted(String(row[title] ?? ""), language)}</span>
        {!!row["Inlined From"] && <span className="inlined-from">{row["Inlined From"]}</span>}
      </>
    ),
  };
}

const labelColumn = (title: string, member: string, width: number): GridColumn<Fields> => ({
  title,
  width,
  isNumber: true,
  className: "gutter",
  cell: (row) => row[member],
});

export function SourceGrid({ sheet, metric, ...rest }: ListingProps): ReactElement {
  const { rows } = sheet;
  const heat = useMemo(() => heatOf(sheet, metric), [sheet, metric]);
  const code = useMemo(() => codeColumn(sheet, "Source", SOURCE), [sheet]);
  const startsFile = (row: Fields, index: number): boolean =>
    index > 0 && rows[index - 1]?.["Source File"] !== row["Source File"];
  return (
    <Grid
      label="Source"
      className="listing"
      centresCursor
      rowHeight={ROW_HEIGHT}
      columns={[labelColumn("Line", "Source Line", 52), ...heat.columns, code]}
      rowCount={rows.length}
      rowAt={(index) => rows[index]}
      rowProps={(row, index) => ({
        style: heat.styleOf(row),
        className: classes(startsFile(row, index) && "starts-block"),
      })}
      {...rest}
    />
  );
}

export function AssemblyGrid({
  sheet,
  metric,
  line,
  ...rest
}: ListingProps & { line?: Fields }): ReactElement {
  const { rows } = sheet;
  const heat = useMemo(() => heatOf(sheet, metric), [sheet, metric]);
  const code = useMemo(() => codeColumn(sheet, "Assembly", ASSEMBLY), [sheet]);
  const jumps = useMemo(() => jumpsOf(rows), [rows]);
  const width = Math.max(48, gutterWidth(jumps));
  const arrows: GridColumn<Fields> = {
    title: "Jumps",
    width,
    className: "jumps",
    cell: (_, row) => (
      <Arrows jumps={jumps} row={row} cursor={rest.cursor} width={width} height={ROW_HEIGHT} />
    ),
  };
  const addressWidth = 20 + CHARACTER_WIDTH * Math.max(7, String(rows.at(-1)?.Address).length);
  return (
    <Grid
      label="Assembly"
      className="listing"
      centresCursor
      rowHeight={ROW_HEIGHT}
      columns={[
        labelColumn("Address", "Address", addressWidth),
        labelColumn("Line", "Source Line", 48),
        ...heat.columns,
        arrows,
        code,
      ]}
      rowCount={rows.length}
      rowAt={(index) => rows[index]}
      rowProps={(row, index) => ({
        style: heat.styleOf(row),
        className: classes(
          isSameLine(row, line) && "linked",
          index > 0 && rows[index - 1]?.["Basic Block"] !== row["Basic Block"] && "starts-block",
        ),
      })}
      actions={(row) =>
        jumps
          .filter(({ from }) => rows[from] === row)
          .map(({ to }) => ({
            label: "Follow the jump",
            icon: "calls",
            run: () => rest.onCursor(to),
          }))
      }
      {...rest}
    />
  );
}
