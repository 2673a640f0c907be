// This result against an earlier one: by rows, or as a differential flame graph.
import { type ReactElement, useState } from "react";

import { getCsv, resultRoute } from "../api/client";
import type { Column, Fields, Flame, Query, ResultEntry, Sheet } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { changeText } from "../flame/details";
import { FlameGraph } from "../flame/flame_graph";
import { classes, count, formatValue, plural, resultOption, signed } from "../format";
import { CopyCsv, plainColumn } from "../grid/columns";
import { Grid, type GridColumn } from "../grid/grid";
import { sortingOf, sortQuery } from "../grid/header";
import { go, pick, projectPlace, removeFilter, selectionOf, usePlace } from "../state/place";
import { Bar, Button, Link, Search, Segments, Select, Spacer } from "../widgets/controls";
import { Empty, Failed, NoSamples, Note, StatusLine } from "../widgets/states";
import { copy } from "../widgets/toast";
import { ByCpu, Grouping, keysOf, Metric, ShowAs } from "./choosers";
import { Invert } from "./flame";
import type { ViewProps } from "./view";

const MOST_ROWS = 5000;
/** Waits are timed, not sampled, and have no such column. */
const EXCEEDS = "Exceeds Sampling Error";
const ON_ONE_CPU = /:(cpu_\d+|\[Unknown\]):(Before|After)$/;
const NAMES_ONE_RUN = /^(thread|thread-id|process-id)!?=/;

const directionOf = (change: number): string =>
  change > 0 ? "slower" : change < 0 ? "faster" : "";

function differenceColumn(column: Column, rows: Fields[]): GridColumn<Fields> {
  const largest = Math.max(...rows.map((row) => Math.abs(Number(row[column.title]))));
  const cell = (row: Fields): ReactElement => {
    const change = Number(row[column.title]);
    const isReal = !(EXCEEDS in row) || row[EXCEEDS] === "yes";
    return (
      <span className={classes("difference", isReal && directionOf(change))}>
        <Bar share={largest && (100 * Math.abs(change)) / largest} />
        <span className="text">{signed(change, column.unit)}</span>
      </span>
    );
  };
  return { title: column.title, width: 220, isNumber: true, cell };
}

function Differences(props: { route: string; query: Query; onCopy: () => void }): ReactElement {
  const place = usePlace();
  const { data, failure } = useAnswer<Sheet>(props.route, { ...props.query, limit: MOST_ROWS });
  const [cursor, setCursor] = useState(0);
  if (failure) return <Failed failure={failure} />;
  if (!data) return <div className="fill" />;
  if (!data.rows.length) return <NoSamples />;
  const difference = data.columns.find(({ title }) => title.endsWith(":Difference"));
  const isSampled = data.columns.some(({ title }) => title === EXCEEDS);
  const columns = data.columns
    .filter(({ title }) => !ON_ONE_CPU.test(title))
    .map((column, index): GridColumn<Fields> => {
      const plain = plainColumn(column);
      if (index === 0) return { ...plain, width: 240, grows: true, className: undefined };
      if (column === difference) return differenceColumn(column, data.rows);
      if (column.title.endsWith(":Difference"))
        return { ...plain, cell: (row) => signed(Number(row[column.title]), column.unit) };
      if (column.title !== "Change") return plain;
      const cell = ({ Change }: Fields): string =>
        typeof Change === "number" ? signed(Change, "percent") : "new";
      return { ...plain, width: 90, isNumber: true, className: undefined, cell };
    });
  return (
    <>
      <Grid
        label="Differences"
        columns={columns}
        rowCount={data.rows.length}
        rowAt={(index) => data.rows[index]}
        cursor={cursor}
        onCursor={setCursor}
        onCopy={props.onCopy}
        sorting={sortingOf(place, null)}
      />
      <StatusLine notices={data.notices}>
        {data.rows.length < MOST_ROWS
          ? plural(data.rows.length, "row")
          : `The first ${count(MOST_ROWS)} rows; the CSV has all`}{" "}
        ·{" "}
        {isSampled
          ? "Grey differences are within sampling error. For the noise between runs, use tine compare."
          : "Waits are timed, not sampled. They still vary from run to run."}
      </StatusLine>
    </>
  );
}

function Totals({
  result,
  before,
  metric,
}: {
  result: string;
  before: string;
  metric: string | null;
}): ReactElement | null {
  const query = { ...selectionOf(usePlace()), before, metric, "min-share": 100 };
  const { data } = useAnswer<Flame>(resultRoute(result, "flame"), query);
  if (data?.whole_before === undefined) return null;
  const { whole, whole_before: earlier, unit } = data;
  return (
    <span className="totals" role="status" aria-label="Totals">
      {formatValue(earlier, unit)} → {formatValue(whole, unit)}{" "}
      <strong className={directionOf(whole - earlier)}>{changeText(earlier, whole, unit)}</strong>
    </span>
  );
}

/** These measure no CPU time, so they compare only with their own kind. */
const UNTIMED = new Set<string | null>(["memory-consumption", "runsa"]);

export function CompareView({ result, project }: ViewProps): ReactElement {
  const place = usePlace();
  if (!project) return <div className="fill" />;
  const at = project.results.findIndex(({ name }) => name === result.name);
  const others = [
    ...project.results.slice(at + 1),
    ...project.results.slice(0, Math.max(at, 0)).reverse(),
  ];
  const likeness = ({ target, analysis, state }: ResultEntry): number =>
    state === "unreadable"
      ? -1
      : 2 * Number(target?.split(" ")[0] === result.target?.split(" ")[0]) +
        Number(analysis === result.analysis);
  const comparable = others.filter(
    ({ analysis }) =>
      analysis === result.analysis || !(UNTIMED.has(analysis) || UNTIMED.has(result.analysis)),
  );
  const before =
    place.get("before") ?? comparable.sort((a, b) => likeness(b) - likeness(a))[0]?.name;
  if (before === undefined)
    return (
      <Empty title="There is no other result to compare with">
        <p>Change your program and profile it again. Functions are matched by name.</p>
        <Link to={projectPlace()} className="button plain">
          New analysis
        </Link>
      </Empty>
    );

  const isFlame = place.get("as") === "flame";
  // Results of different analyses have only their main metric in common.
  const isAlike = others.find(({ name }) => name === before)?.analysis === result.analysis;
  const metric = isAlike ? place.get("metric") : null;
  const isMain = !metric || metric === result.metrics[0]?.title;
  const idFilter = place.getAll("filter").find((filter) => NAMES_ONE_RUN.test(filter));
  const route = resultRoute(result.name, "comparison");
  const query = {
    ...selectionOf(place),
    ...sortQuery(place),
    ...pick(place, "group-by", "show-as"),
    "per-cpu": isMain ? place.get("per-cpu") : null,
    metric,
    before,
  };
  const onCopy = (): void => copy("the rows as CSV", getCsv(route, query));
  return (
    <>
      <div className="toolbar">
        <Select
          label="Before"
          value={before}
          options={others.map(resultOption)}
          onChange={(name) => go({ before: name })}
        />
        <Button
          icon="swap"
          title="Swap before and after"
          onClick={() => go({ result: before, before: result.name, root: null, function: null })}
        />
        <Totals result={result.name} before={before} metric={metric} />
        <Spacer />
        {isAlike && <Metric result={result} />}
        {isFlame ? (
          <>
            <Invert />
            <Search />
          </>
        ) : (
          <>
            <Grouping keys={keysOf(result, false)} usual="function" />
            <ShowAs />
            {isMain && <ByCpu />}
            <CopyCsv onCopy={onCopy} />
          </>
        )}
        <Segments
          label="Compare as"
          value={isFlame ? "flame" : ""}
          options={[
            ["", "Table"],
            ["flame", "Flame graph"],
          ]}
          onChange={(as) => go({ as })}
        />
      </div>
      {idFilter && (
        <Note isWarning>
          <span>
            <code>{idFilter}</code> names a thread or process of one run, so the two sides are not
            filtered alike.
          </span>
          <Button look="plain" onClick={() => removeFilter(idFilter)}>
            Remove it
          </Button>
        </Note>
      )}
      {isFlame ? (
        <FlameGraph result={result.name} metric={metric} before={before} />
      ) : (
        <Differences route={route} query={query} onCopy={onCopy} />
      )}
    </>
  );
}
