// Where each module's names came from, and how to get those that are missing.
import { type ReactElement, useState } from "react";

import { getCsv, resultRoute } from "../api/client";
import { isExported } from "../api/exported";
import type { Fields, Sheet } from "../api/types";
import { refresh, useAnswer } from "../api/use_answer";
import { CopyCsv, plainColumn } from "../grid/columns";
import { Grid, type GridColumn } from "../grid/grid";
import { JobOutput, useJob } from "../project/job";
import { SearchFolders } from "../project/search_folders";
import { adjust, usePlace } from "../state/place";
import { Card } from "../widgets/card";
import { Button, Spacer } from "../widgets/controls";
import { Split } from "../widgets/split";
import { Failed, NoSamples, Prose } from "../widgets/states";
import { copy, tell } from "../widgets/toast";
import type { ViewProps } from "./view";

const STATUSES: Record<string, [tone: string, meaning: string] | undefined> = {
  ok: ["good", "It has functions, inlined calls and lines."],
  kallsyms: ["good", "The kernel's function names come from its symbol list."],
  given: ["good", "Its names were recorded in the trace, from a JIT or an import."],
  partial: ["fair", "Part of its debug information is in a file that was not found."],
  "no line table": ["fair", "It has function names, but no lines and no inlined calls."],
  stripped: ["fair", "It has only the names that it exports."],
  corrupt: ["bad", "The file is truncated or damaged. What could be read is used."],
  missing: ["bad", "The binary was not found, so its code has no names."],
  "other build": [
    "bad",
    "The binary has been replaced by another build, so its code has no names.",
  ],
  unreadable: ["bad", "The binary may not be read, so its code has no names."],
  hidden: ["bad", "This user may not see the kernel's addresses."],
  "other boot": ["bad", "The machine has restarted since, so the kernel's addresses have changed."],
  "dynamic code": ["bad", "This is generated code that nothing names."],
  "no module": ["bad", "These addresses were in no known mapping."],
};

function Status({ row }: { row: Fields }): ReactElement {
  const status = String(row.Status);
  return <span className={`badge ${STATUSES[status]?.[0] ?? ""}`}>{status}</span>;
}

function Details({ row }: { row: Fields }): ReactElement {
  const searched = String(row.Searched ?? "").split(/(?:^|; )(?=(?:binary|debug|dwz|split): )/);
  return (
    <Card title={String(row.Module)} aside={<Status row={row} />}>
      <div className="card-body">
        <p>{STATUSES[String(row.Status)]?.[1]}</p>
        {!!row.Remedy && (
          <p className="remedy">
            <Prose text={String(row.Remedy)} />
            {!!row.Then && `. Then ${row.Then}.`}
          </p>
        )}
        <dl className="paths">
          <dt>Path</dt>
          <dd>{row["Module Path"]}</dd>
          {!!row["Build ID"] && <dt>Build ID</dt>}
          <dd>{row["Build ID"]}</dd>
          {!!row.Searched && <dt>Searched</dt>}
          {searched.map((place, index) => (
            <dd key={index}>{place}</dd>
          ))}
        </dl>
      </div>
    </Card>
  );
}

function Resolve({ result, project }: ViewProps): ReactElement | null {
  const [hasFailed, setFailed] = useState(false);
  const { job, isRunning, start } = useJob(({ state }) => {
    setFailed(state === "failed");
    if (state === "finished") tell("Resolved the names again");
    refresh();
  });
  if (!project) return null;
  return (
    <Card title="Search folders">
      <div className="card-body">
        <SearchFolders dirs={project} />
        <div className="buttons">
          <Button
            look="primary"
            icon="refresh"
            disabled={isRunning || result.state === "live"}
            onClick={() => start({ kind: "finalize", result: result.name })}
          >
            {isRunning ? "Resolving…" : "Resolve again"}
          </Button>
          <span className="muted">No new run is needed.</span>
        </div>
        {hasFailed && job && <JobOutput job={job} />}
      </div>
    </Card>
  );
}

export function SymbolsView(props: ViewProps): ReactElement {
  const { name } = props.result;
  const chosen = usePlace().get("module");
  const { data, failure } = useAnswer<Sheet>(resultRoute(name, "symbols"));
  if (failure) return <Failed failure={failure} />;
  if (!data) return <div className="fill" />;
  if (!data.rows.length) return <NoSamples />;

  const isWanted = (row: Fields): boolean =>
    chosen ? row["Module Path"] === chosen : Number(row.Unnamed) > 0;
  const cursor = Math.max(0, data.rows.findIndex(isWanted));
  const onCopy = (): void =>
    copy(
      "the rows as CSV",
      getCsv(resultRoute(name, isExported ? "symbols" : "reports/symbols"), {}),
    );
  const columns: GridColumn<Fields>[] = [
    { ...plainColumn({ title: "Module", unit: null }), grows: true, className: undefined },
    ...data.columns.filter(({ unit }) => unit).map(plainColumn),
    { title: "Status", width: 130, cell: (row) => <Status row={row} /> },
  ];
  return (
    <Split name="module's details" size="45%">
      <>
        <div className="toolbar">
          <span className="muted">
            The modules on the stacks of the whole run, whatever the filters
          </span>
          <Spacer />
          <CopyCsv onCopy={onCopy} />
        </div>
        <Grid
          label="Modules"
          columns={columns}
          rowCount={data.rows.length}
          rowAt={(index) => data.rows[index]}
          cursor={cursor}
          onCursor={(index) => adjust({ module: String(data.rows[index]?.["Module Path"]) })}
          onCopy={onCopy}
        />
      </>
      <div className="page narrow">
        <Details row={data.rows[cursor] as Fields} />
        <Resolve {...props} />
      </div>
    </Split>
  );
}
