// What one lane was doing under the pointer.
import type { ReactElement } from "react";

import { resultRoute } from "../api/client";
import type { Frame, Lane, Moment, Query } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { duration, plural } from "../format";
import { Name } from "../grid/columns";

const MOST_FRAMES = 10;

function Frames({ frames }: { frames: Frame[] }): ReactElement {
  return (
    <ol>
      {frames.slice(0, MOST_FRAMES).map((frame, index) => (
        <li key={index} className="line">
          <Name name={frame.name} kind={frame.kind} />
        </li>
      ))}
      {frames.length > MOST_FRAMES && (
        <li className="muted">and {plural(frames.length - MOST_FRAMES, "more frame")}</li>
      )}
    </ol>
  );
}

export function MomentDetails(props: { result: string; lane: Lane; query: Query }): ReactElement {
  const { lane } = props;
  const route = resultRoute(props.result, "moment");
  const { data } = useAnswer<Moment>(route, { ...props.query, lane: lane.id });
  const { sample, wait } = data ?? {};
  return (
    <>
      <div className="text">{lane.name}</div>
      {wait && (
        <>
          <div className="caption">
            {wait.is_idle ? "Idle" : "Waiting"} for {duration(wait.end - wait.begin)}
            {wait.object && ` on ${wait.object}`}
            {wait.waker && `, woken by ${wait.waker}`}
            {wait.is_estimated && " (estimated)"}
          </div>
          <Frames frames={wait.frames} />
        </>
      )}
      {sample && !wait && (
        <>
          <div className="caption">
            Sample at {sample.time.toFixed(6)}s · {sample.thread}
            {sample.cpu !== null && ` · CPU ${sample.cpu}`}
          </div>
          <Frames frames={sample.frames} />
        </>
      )}
      {data && !wait && !sample && <div className="caption">No sample here</div>}
    </>
  );
}
