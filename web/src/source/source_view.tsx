// One function's source beside its assembly. A row chosen in either picks out its rows in the other.
import { type ReactElement, useMemo } from "react";

import { getCsv, resultRoute } from "../api/client";
import { isExported } from "../api/exported";
import type { Fields, Listing, Tree } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { percent } from "../format";
import { CopyCsv } from "../grid/columns";
import { nameOf } from "../grid/tree_grid";
import { adjust, go, pick, selectionOf, usePlace } from "../state/place";
import { usePreference } from "../state/preferences";
import { Metric } from "../views/choosers";
import type { ViewProps } from "../views/view";
import { Button, Segments, Select, Spacer, Toggle } from "../widgets/controls";
import { Split } from "../widgets/split";
import { Failed, NoSamples, StatusLine } from "../widgets/states";
import { copy } from "../widgets/toast";
import { useKeys } from "../widgets/use_keys";
import { Caveat, Unavailable } from "./caveat";
import { OpenInEditor } from "./editor";
import { AssemblyGrid, byHeat, isSameLine, SourceGrid } from "./listings";

const MOST_CHOICES = 40;

function chooseLine(row: Fields | undefined, address: string | null = null): void {
  adjust({
    line: String(row?.["Source Line"] ?? ""),
    file: String(row?.["Source File"] ?? ""),
    address,
  });
}

const found = (index: number | undefined): number | undefined => (index === -1 ? undefined : index);

function Listings(
  props: ViewProps & { id: string; metric: string; chooser: (name: string) => ReactElement },
): ReactElement {
  const place = usePlace();
  const [wantsAssembly, setWantsAssembly] = usePreference("assembly", true);
  const showsAssembly = wantsAssembly && !isExported;
  const routes = {
    source: resultRoute(props.result.name, "source"),
    assembly: resultRoute(props.result.name, "assembly"),
  };
  const query = { ...selectionOf(place), function: props.id };
  const assemblyQuery = { ...query, ...pick(place, "asm-syntax") };
  const source = useAnswer<Listing>(routes.source, query);
  const assembly = useAnswer<Listing>(showsAssembly ? routes.assembly : null, assemblyQuery);
  const [lines, instructions] = [source.data?.rows ?? [], assembly.data?.rows ?? []];
  const { metric } = props;
  const hotLines = useMemo(() => byHeat(source.data, metric), [source.data, metric]);
  const hotInstructions = useMemo(() => byHeat(assembly.data, metric), [assembly.data, metric]);

  const isWanted = (row: Fields): boolean =>
    String(row["Source Line"]) === place.get("line") &&
    (place.get("file") ?? row["Source File"]) === row["Source File"];
  const lineAt =
    found(lines.findIndex(isWanted)) ?? (place.has("address") ? undefined : hotLines[0]);
  const line = lines[lineAt ?? -1];
  const instructionAt =
    found(instructions.findIndex((row) => row.Address === place.get("address"))) ??
    hotInstructions.find((index) => !line || isSameLine(instructions[index], line)) ??
    found(instructions.findIndex((row) => isSameLine(row, line)));
  const chooseInstruction = (index: number): void =>
    chooseLine(instructions[index], String(instructions[index]?.Address));

  // Without a line table, it steps through instructions.
  const hasLines = lines.some((row) => row["Source Line"]);
  const [hot, at] = hasLines ? [hotLines, lineAt] : [hotInstructions, instructionAt];
  const rank = hot.indexOf(at ?? -1);
  function step(by: number): void {
    const index = hot.at(rank < 0 ? 0 : (rank + by) % hot.length);
    if (index === undefined) return;
    if (hasLines) chooseLine(lines[index]);
    else chooseInstruction(index);
  }
  useKeys({ n: () => step(1), N: () => step(-1) });

  const copySource = (): void => copy("the source as CSV", getCsv(routes.source, query));
  const copyAssembly = (): void =>
    copy("the assembly as CSV", getCsv(routes.assembly, assemblyQuery));
  const subject = source.data?.function ?? assembly.data?.function;
  const path = line?.["Local Path"];
  return (
    <>
      <div className="toolbar">
        {props.chooser(subject?.name ?? "…")}
        <span className="muted text">{subject?.module}</span>
        <Metric result={props.result} />
        <Spacer />
        <span className="muted">{rank >= 0 && `Hot line ${rank + 1} of ${hot.length}`}</span>
        <span className="joined">
          <Button look="plain" icon="flame" disabled={!hot.length} onClick={() => step(1)}>
            Next hottest line
          </Button>
          <Button
            look="plain"
            icon="up"
            title="Previous hottest line"
            disabled={!hot.length}
            onClick={() => step(-1)}
          />
        </span>
        {!isExported && (
          <Toggle label="Assembly" isOn={wantsAssembly} onChange={setWantsAssembly} />
        )}
      </div>
      <Split name="assembly" size="50%">
        <>
          <div className="pane-title">
            <h2 className="text" title={String(line?.["Source File Path"] ?? "")}>
              {(line ?? lines[0])?.["Source File"] || "Source"}
            </h2>
            <Spacer />
            {typeof path === "string" && path && !isExported && (
              <OpenInEditor path={path} line={Number(line?.["Source Line"])} />
            )}
            {hasLines && <CopyCsv onCopy={copySource} />}
          </div>
          {source.failure && <Failed failure={source.failure} />}
          {source.data && !hasLines && <Unavailable what="source" listing={source.data} />}
          {source.data && hasLines && (
            <>
              <Caveat rows={lines} project={props.project} />
              <SourceGrid
                key={String(source.query.function)}
                sheet={source.data}
                metric={metric}
                cursor={lineAt ?? null}
                onCursor={(index) => chooseLine(lines[index])}
                onCopy={copySource}
              />
            </>
          )}
        </>
        {showsAssembly && (
          <>
            <div className="pane-title">
              <h2>Assembly</h2>
              <Spacer />
              <Segments
                label="Syntax"
                value={place.get("asm-syntax") ?? ""}
                options={[
                  ["", "Intel"],
                  ["att", "AT&T"],
                ]}
                onChange={(syntax) => go({ "asm-syntax": syntax })}
              />
              <CopyCsv onCopy={copyAssembly} />
            </div>
            {assembly.failure && <Failed failure={assembly.failure} />}
            {assembly.data?.unavailable && <Unavailable what="assembly" listing={assembly.data} />}
            {assembly.data && !assembly.data.unavailable && (
              <AssemblyGrid
                key={String(assembly.query.function)}
                sheet={assembly.data}
                metric={metric}
                line={line}
                cursor={instructionAt ?? null}
                onCursor={chooseInstruction}
                onCopy={copyAssembly}
              />
            )}
          </>
        )}
      </Split>
      <StatusLine
        notices={[
          ...new Set([source.data, assembly.data].flatMap((each) => each?.notices ?? [])),
        ].filter((notice) => !notice.includes("-source-search-dir"))}
      >
        <span className="text">{subject?.full_name}</span>
      </StatusLine>
    </>
  );
}

export function SourceView(props: ViewProps): ReactElement {
  const place = usePlace();
  const { data, failure } = useAnswer<Tree>(resultRoute(props.result.name, "bottom-up"), {
    ...selectionOf(place),
    metric: place.get("metric"),
    limit: MOST_CHOICES,
  });
  if (failure) return <Failed failure={failure} />;
  if (!data) return <div className="fill" />;
  const hottest = data.rows
    .slice(0, MOST_CHOICES)
    .flatMap((row) =>
      row.function
        ? [[row.function, `${nameOf(row, data.columns)} · ${percent(row.share)}`] as const]
        : [],
    );
  const id = place.get("function") ?? hottest[0]?.[0];
  if (id === undefined) return <NoSamples />;
  const chooser = (name: string): ReactElement => (
    <Select
      label="Function"
      value={id}
      options={hottest.some(([each]) => each === id) ? hottest : [[id, name], ...hottest]}
      onChange={(chosen) => go({ function: chosen, line: null, file: null, address: null })}
    />
  );
  return <Listings {...props} id={id} metric={data.metric} chooser={chooser} />;
}
