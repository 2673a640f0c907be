// The project: its results, and the means to make another.
import { type ReactElement, useEffect, useRef } from "react";

import { get } from "../api/client";
import type { Analyses, Job, Project, ResultEntry } from "../api/types";
import { refresh, useAnswer } from "../api/use_answer";
import { bytes, formatValue, plural, when } from "../format";
import { resultPlace, visit } from "../state/place";
import { Card } from "../widgets/card";
import { Link } from "../widgets/controls";
import { Empty, Failed } from "../widgets/states";
import { tellFailure } from "../widgets/toast";
import { useJob } from "./job";
import { Collection } from "./live";
import { NewAnalysis } from "./new_analysis";
import { SelfCheck } from "./self_check";

const TONES = { live: "good", unfinished: "fair", damaged: "bad", unreadable: "bad" };

function Results({ results }: { results: ResultEntry[] }): ReactElement {
  if (!results.length)
    return (
      <Empty title="There are no results in this folder">
        <p>
          Start an analysis here, or run <code>tine -- ./app</code> in the folder.
        </p>
      </Empty>
    );
  return (
    <table className="sheet results" aria-label="Results">
      <thead>
        <tr>
          <th>Result</th>
          <th>Target</th>
          <th>Analysis</th>
          <th>Started</th>
          <th className="number">Elapsed</th>
          <th className="number">Size</th>
        </tr>
      </thead>
      <tbody>
        {results.map(
          ({ name, state, target, problem, analysis, started, elapsed_time, trace_bytes }) => (
            <tr key={name}>
              <td>
                <Link to={resultPlace(name)}>{name}</Link>{" "}
                {state !== "finished" && <span className={`badge ${TONES[state]}`}>{state}</span>}
              </td>
              <td title={problem ?? target ?? ""}>{problem ?? <code>{target}</code>}</td>
              <td className="muted">{analysis}</td>
              <td className="muted">{when(started)}</td>
              <td className="number">{formatValue(elapsed_time, "seconds")}</td>
              <td className="number muted">{trace_bytes !== null && bytes(trace_bytes)}</td>
            </tr>
          ),
        )}
      </tbody>
    </table>
  );
}

export function ProjectPage({ project }: { project: Project }): ReactElement {
  const offered = useAnswer<Analyses>("/analyses");
  const { job, isRunning, start, follow } = useJob(({ state, result }) => {
    refresh();
    if (state === "finished" && result) visit(resultPlace(result));
  });
  useEffect(() => {
    get<{ jobs: Job[] }>("/jobs").then(({ jobs }) => {
      const running = jobs.find(({ kind, state }) => kind === "collect" && state === "running");
      if (running) follow(running);
    }, tellFailure);
  }, [follow]);

  // The form may be long, and a collection's progress is at the top.
  const page = useRef<HTMLDivElement>(null);
  useEffect(() => {
    page.current?.scrollTo(0, 0);
  }, [job?.id]);

  const total = <span className="muted">{plural(project.results.length, "result")}</span>;
  return (
    <div ref={page} className="page project">
      <div className="columns">
        <div>
          {job && <Collection job={job} />}
          <Card title="Results" aside={total}>
            <Results results={project.results} />
          </Card>
          <SelfCheck />
        </div>
        <div>
          {offered.failure && <Failed failure={offered.failure} />}
          {offered.data && (
            <NewAnalysis offered={offered.data} dirs={project} isBusy={isRunning} onStart={start} />
          )}
        </div>
      </div>
    </div>
  );
}
