// Runs of tine that the server starts for the page.
import { type ReactElement, useEffect, useLayoutEffect, useRef, useState } from "react";

import { post } from "../api/client";
import type { Job } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { tellFailure } from "../widgets/toast";
import { addTypedFolders } from "./search_folders";

const POLL_MS = 250;

interface JobState {
  /** The last one started or followed. */
  job: Job | undefined;
  isRunning: boolean;
  start: (body: object) => void;
  follow: (job: Job) => void;
}

export function useJob(onEnd?: (job: Job) => void): JobState {
  const [known, setKnown] = useState<Job>();
  const [isStarting, setStarting] = useState(false);
  const isFollowed = known?.state === "running";
  const { data } = useAnswer<Job>(
    isFollowed ? `/jobs/${known.id}` : null,
    {},
    isFollowed ? POLL_MS : 0,
  );
  const job = data?.id === known?.id ? (data ?? known) : known;

  const ended = useRef<Job["id"]>();
  useEffect(() => {
    if (!job || job.state === "running" || ended.current === job.id) return;
    ended.current = job.id;
    setKnown(job);
    onEnd?.(job);
  }, [job, onEnd]);

  function start(body: object): void {
    setStarting(true);
    addTypedFolders()
      .then(() => post<Job>("/jobs", body))
      .then((started) => setKnown({ ...started, state: "running" }), tellFailure)
      .finally(() => setStarting(false));
  }

  return { job, isRunning: isStarting || isFollowed, start, follow: setKnown };
}

/** Keeps its end in view, as a terminal does. */
export function JobOutput({ job }: { job: Job }): ReactElement {
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    box.current?.scrollTo(0, box.current.scrollHeight);
  }, [job.output]);
  return (
    <pre ref={box} className="output" tabIndex={0} role="log" aria-label="Output">
      <span className="muted">$ {job.command_line}</span>
      {`\n${job.output}`}
    </pre>
  );
}
