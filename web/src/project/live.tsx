// A collection that is under way, and the buttons that steer it.
import { type ReactElement, useState } from "react";

import { post, resultRoute } from "../api/client";
import type { Job, Progress } from "../api/types";
import { refresh } from "../api/use_answer";
import { bytes, classes, count } from "../format";
import { resultPlace } from "../state/place";
import { Card } from "../widgets/card";
import { Button, Link, Spacer } from "../widgets/controls";
import { tell, tellFailure } from "../widgets/toast";
import { JobOutput } from "./job";

/** Without `progress`, the state is known only from the answers to its own commands. */
export function LiveControls(props: { result: string; progress?: Progress }): ReactElement {
  const [answered, setAnswered] = useState<Progress | null>(null);
  const isPaused = (props.progress ?? answered)?.state === "paused";
  function send(command: string): void {
    post<{ progress: Progress | null }>(resultRoute(props.result, "control"), { command }).then(
      ({ progress }) => {
        setAnswered(progress);
        if (command === "mark") tell("Marked this moment on the timeline");
        if (command === "stop") refresh();
      },
      tellFailure,
    );
  }
  return (
    <>
      <Button
        look="plain"
        icon={isPaused ? "play" : "pause"}
        onClick={() => send(isPaused ? "resume" : "pause")}
      >
        {isPaused ? "Resume" : "Pause"}
      </Button>
      <Button look="plain" icon="flag" onClick={() => send("mark")}>
        Mark
      </Button>
      <Button
        look="primary"
        icon="stop"
        title="End the collection and keep its result"
        onClick={() => send("stop")}
      >
        Stop
      </Button>
    </>
  );
}

function stageOf({ state, progress, result }: Job): string {
  if (state !== "running") return state === "failed" ? "The collection failed" : "Finished";
  if (progress) return progress.state === "paused" ? "Paused" : "Collecting";
  return result ? "Naming the samples" : "Starting";
}

export function Collection({ job }: { job: Job }): ReactElement {
  const { progress, result } = job;
  const figures = progress && {
    Elapsed: `${progress.elapsed_time.toFixed(1)}s`,
    Paused: `${progress.paused_time.toFixed(1)}s`,
    Samples: count(progress.samples),
    Lost: count(progress.lost_samples),
    Size: bytes(progress.trace_bytes),
  };
  return (
    <Card title="Collection" aside={result && <Link to={resultPlace(result)}>{result}</Link>}>
      <div className="card-body">
        <div className="buttons">
          <span className={classes("pulse", progress?.state ?? job.state)} />
          <strong role="status">{stageOf(job)}</strong>
          <Spacer />
          {result && progress && <LiveControls result={result} progress={progress} />}
        </div>
        {figures && (
          <div className="tiles">
            {Object.entries(figures).map(([title, text]) => (
              <div key={title} className="tile" role="group" aria-label={title}>
                <span className="muted">{title}</span>
                <strong>{text}</strong>
              </div>
            ))}
          </div>
        )}
        <JobOutput job={job} />
      </div>
    </Card>
  );
}
