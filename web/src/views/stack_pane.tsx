// The call stacks of one row of a grid, heaviest first.
import { type ReactElement, useState } from "react";

import { resultRoute } from "../api/client";
import type { Frame, Query, Stacks } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { count, formatValue, percent } from "../format";
import { Name } from "../grid/columns";
import { actionsFor, sourcePlace, type Subject } from "../shell/actions";
import { MODES } from "../state/place";
import { Bar, Button, Link, Spacer } from "../widgets/controls";
import { openMenu } from "../widgets/menu";
import { Failed } from "../widgets/states";

const FROM_GRID = ["filter", "time-filter", ...MODES, "metric", "group-by", "per-cpu"];
const MOST_FRAMES = 1000;

function FrameItem({ frame }: { frame: Frame }): ReactElement {
  const file = frame.file?.split("/").at(-1);
  const content = (
    <>
      <span className="line">
        <Name name={frame.name} kind={frame.kind} />
      </span>
      <span className="line muted">
        <span className="text">{file && (frame.line ? `${file}:${frame.line}` : file)}</span>
        <Spacer />
        <span className="text">{frame.kind !== "marker" && frame.module}</span>
      </span>
    </>
  );
  return (
    <li>
      {frame.function ? <Link to={sourcePlace(frame)}>{content}</Link> : <div>{content}</div>}
    </li>
  );
}

export function StackPane(props: {
  result: string;
  view: string;
  /** What the grid asked to get `row`. */
  gridQuery: Query;
  row: (Subject & { id: string }) | undefined;
}): ReactElement {
  const { row, gridQuery } = props;
  const query = {
    ...Object.fromEntries(FROM_GRID.map((name) => [name, gridQuery[name]])),
    view: props.view,
    row: row?.id,
  };
  const subject = JSON.stringify(query);
  const [paged, setPaged] = useState({ subject, offset: 0 });
  const offset = paged.subject === subject ? paged.offset : 0;
  const route = row ? resultRoute(props.result, "stacks") : null;
  const {
    data,
    failure,
    query: answered,
  } = useAnswer<Stacks>(route, { ...query, offset, limit: 1 });
  const stack = data?.stacks[0];
  return (
    <aside className="stack-pane" aria-label="Call stacks">
      <div className="pane-title">
        <h2 className="text">{row?.name ?? "Call stacks"}</h2>
        <Spacer />
        {row && (
          <Button
            icon="more"
            title="Actions for this row"
            aria-haspopup
            onClick={({ currentTarget }) => openMenu(currentTarget, actionsFor(row))}
          />
        )}
      </div>
      {failure && <Failed failure={failure} />}
      {data && stack && (
        <>
          <div className="stack-pager">
            <span>
              Stack {count(Number(answered.offset) + 1)} of {count(data.stack_count)}
            </span>
            <Button
              icon="left"
              title="Heavier stack"
              disabled={offset === 0}
              onClick={() => setPaged({ subject, offset: offset - 1 })}
            />
            <Button
              icon="right"
              title="Lighter stack"
              disabled={offset + 1 >= data.stack_count}
              onClick={() => setPaged({ subject, offset: offset + 1 })}
            />
            <Spacer />
            <span className="figures">
              <strong>{formatValue(stack.value, data.unit)}</strong> {percent(stack.share)}
            </span>
            <Bar share={stack.share} />
          </div>
          <ol className="frames">
            {stack.frames.slice(0, MOST_FRAMES).map((frame, index) => (
              <FrameItem key={index} frame={frame} />
            ))}
            {stack.frames.length > MOST_FRAMES && (
              <li className="muted">and {count(stack.frames.length - MOST_FRAMES)} outer frames</li>
            )}
          </ol>
        </>
      )}
    </aside>
  );
}
