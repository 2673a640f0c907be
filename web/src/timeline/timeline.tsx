// When each thread or CPU was busy, below every view.
import { type ReactElement, useCallback, useState } from "react";

import { resultRoute } from "../api/client";
import type { Lane, Result, Timeline as Answer } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { clamp, plural, seconds } from "../format";
import { excluding } from "../shell/actions";
import { addFilter, go, removeFilter, selectionOf, usePlace } from "../state/place";
import { usePreference } from "../state/preferences";
import type { Easel } from "../widgets/canvas";
import { Button, Segments, Spacer, Toggle } from "../widgets/controls";
import { asksForMenu, openMenu } from "../widgets/menu";
import { Prose } from "../widgets/states";
import { useVirtual } from "../widgets/virtual";
import { MomentDetails } from "./moment";
import {
  LANE_HEIGHT,
  OVERALL_HEIGHT,
  paintLanes,
  paintOverview,
  peakOf,
  RULER_HEIGHT,
} from "./paint";
import { Plot } from "./plot";
import { decimalsFor, lengthOf, rangeValue } from "./range";
import { TrackLanes, tracksHeight } from "./tracks";
import { SeriesGraph } from "./series";
import { type Ranges, useRanges } from "./use_ranges";

const [LABEL_WIDTH, PIXELS_A_BIN, STRIDE, REACH] = [220, 2, 16, 3];

function LaneLabel({ lane, top }: { lane: Lane; top: number }): ReactElement {
  const isChosen = usePlace().getAll("filter").includes(lane.filter);
  const [, name = lane.name, tid] = /^(.*) \(TID: (\d+)\)$/.exec(lane.name) ?? [];
  const actions = [
    { label: "Keep only its samples", run: () => addFilter(lane.filter) },
    { label: "Drop its samples", run: () => addFilter(excluding(lane.filter)) },
  ];
  return (
    <button
      type="button"
      className="lane-label"
      style={{ top, width: LABEL_WIDTH, height: LANE_HEIGHT }}
      title={[lane.process, lane.name].filter(Boolean).join(" · ")}
      aria-pressed={isChosen}
      onClick={() => (isChosen ? removeFilter : addFilter)(lane.filter)}
      onKeyDown={(event) => asksForMenu(event) && openMenu(event.currentTarget, actions)}
      onContextMenu={(event) => {
        event.preventDefault();
        openMenu({ x: event.clientX, y: event.clientY }, actions);
      }}
    >
      <span className="text">{name}</span>
      <span className="muted">{tid}</span>
      <Spacer />
      <span className="figure" title="Its CPU time, whatever the range">
        {lane.cpu_time !== null && seconds(lane.cpu_time)}
      </span>
    </button>
  );
}

function Lanes(props: { result: Result; ranges: Ranges; showsWakeups: boolean }): ReactElement {
  const { result, ranges, showsWakeups } = props;
  const { window } = ranges;
  const place = usePlace();
  const [laneCount, setLaneCount] = useState(0);
  const virtual = useVirtual(laneCount, LANE_HEIGHT);
  const { first, end, offset } = virtual;
  const width = Math.max(0, virtual.width - LABEL_WIDTH);

  const selection = { ...selectionOf(place), "time-filter": null, by: place.get("lanes") };
  const { data, failure } = useAnswer<Answer>(width ? resultRoute(result.name, "timeline") : null, {
    ...selection,
    window: ranges.isZoomed && rangeValue(window),
    bins: clamp(Math.round(width / PIXELS_A_BIN / 20) * 20, 20, 4096),
    offset: Math.max(0, first - (first % STRIDE) - STRIDE),
    limit: STRIDE * (3 + Math.ceil(virtual.height / LANE_HEIGHT / STRIDE)),
  });
  if (data && data.lane_count !== laneCount) setLaneCount(data.lane_count);
  const laneAt = (index: number): Lane | undefined => data?.lanes[index - data.offset];
  const pixel = lengthOf(window) / width;

  const overview = useCallback(
    (easel: Easel) => paintOverview(easel, window, data),
    [window, data],
  );
  const lanes = useCallback(
    (easel: Easel) => data && paintLanes(easel, window, data, offset, showsWakeups),
    [window, data, offset, showsWakeups],
  );

  function describeOverall(time: number): string | undefined {
    const busy =
      data?.overall[Math.floor(((time - data.begin) / (data.end - data.begin)) * data.bins)];
    const when = `${time.toFixed(decimalsFor(pixel))}s`;
    return data?.is_cpu_time ? `${when} · ${(busy ?? 0).toFixed(2)} CPUs busy` : when;
  }

  function describeLane(time: number, y: number): ReactElement | undefined {
    const lane = laneAt(Math.floor((y + offset) / LANE_HEIGHT));
    const query = { ...selection, time: time.toFixed(9), within: (REACH * pixel).toFixed(9) };
    return lane && <MomentDetails result={result.name} lane={lane} query={query} />;
  }

  return (
    <>
      <div
        className="overview"
        role="application"
        aria-label="Time range"
        tabIndex={0}
        onKeyDown={ranges.onKeyDown}
      >
        <div className="overview-label" style={{ width: LABEL_WIDTH }}>
          <span className="muted">
            {data && plural(laneCount, selection.by ? "CPU" : "thread")}
          </span>
          <span className="line">
            {data?.is_cpu_time === false ? result.metrics[0]?.title : "CPUs busy"}
            <Spacer />
            <span className="muted">{data?.is_cpu_time && `0 to ${peakOf(data)}`}</span>
          </span>
        </div>
        <Plot
          width={width}
          height={RULER_HEIGHT + OVERALL_HEIGHT}
          ranges={ranges}
          paint={overview}
          describe={describeOverall}
        />
      </div>
      {result.track_lanes > 0 && (
        <TrackLanes
          result={result}
          ranges={ranges}
          selection={{ ...selection, by: null }}
          labelWidth={LABEL_WIDTH}
          width={width}
        />
      )}
      {data?.series.map((series) => (
        <SeriesGraph
          key={series.title}
          series={series}
          timeline={data}
          ranges={ranges}
          width={width}
          labelWidth={LABEL_WIDTH}
        />
      ))}
      <div ref={virtual.scroller} className="lanes" role="group" aria-label="Lanes">
        {failure ? (
          <p className="muted" role="alert">
            <Prose text={failure.message} />
          </p>
        ) : (
          <div style={{ height: Math.max(virtual.contentHeight, virtual.height) }}>
            <div className="picture" style={{ marginLeft: LABEL_WIDTH }}>
              <Plot
                width={width}
                height={virtual.height}
                ranges={ranges}
                paint={lanes}
                describe={describeLane}
              />
            </div>
            {Array.from({ length: Math.max(0, end - first + 2) }, (_, at) => {
              const index = first - 1 + at;
              const lane = laneAt(index);
              return lane && <LaneLabel key={lane.id} lane={lane} top={virtual.topOf(index)} />;
            })}
          </div>
        )}
      </div>
    </>
  );
}

function Legend({ hasWaits, metric }: { hasWaits: boolean; metric?: string }): ReactElement {
  const switches = { "on-cpu": "On a CPU", ready: "Preempted", waiting: "Waiting", idle: "Idle" };
  const entries = {
    sample: "Sample",
    ...(metric === "CPU Time"
      ? { running: "CPU time", spinning: "Spin, overhead" }
      : { running: metric }),
    ...(hasWaits && switches),
  };
  return (
    <span className="legend">
      {Object.entries(entries).map(([name, title]) => (
        <span key={name}>
          <i className={name} style={{ background: `var(--time-${name})` }} />
          {title}
        </span>
      ))}
    </span>
  );
}

/** Room for every thread, if there are few. */
export function timelineSize(result: Result): string {
  const lanes = LANE_HEIGHT * Math.max(2, result.threads.length);
  const others = tracksHeight(result) + (OVERALL_HEIGHT + 1) * Math.min(4, result.series_count);
  return `calc(min(30%, ${40 + RULER_HEIGHT + OVERALL_HEIGHT + lanes}px) + ${others}px)`;
}

export function Timeline(props: {
  result: Result;
  isFolded: boolean;
  onFold: (isFolded: boolean) => void;
}): ReactElement {
  const { result, isFolded } = props;
  const by = usePlace().get("lanes") ?? "";
  const ranges = useRanges(result.duration ?? 0);
  const [showsWakeups, setShowsWakeups] = usePreference("wakeups", true);
  const isShown = !isFolded && !!result.duration;
  return (
    <section className="timeline" aria-label="Timeline">
      <div className="pane-title">
        <Button
          icon={isShown ? "down" : "right"}
          aria-expanded={isShown}
          disabled={!result.duration}
          onClick={() => props.onFold(!isFolded)}
        >
          Timeline
        </Button>
        {!result.duration && <span className="muted">This result has no samples with times.</span>}
        {isShown && (
          <>
            <Segments
              label="Lanes by"
              value={by}
              options={[
                ["", "Threads"],
                ["cpu", "CPUs"],
              ]}
              onChange={(lanes) => go({ lanes })}
            />
            {result.has_waits && !by && (
              <Toggle label="Wake-ups" isOn={showsWakeups} onChange={setShowsWakeups} />
            )}
            {!ranges.range && <span className="hint">Drag across it to filter every view</span>}
            <Spacer />
            <Legend hasWaits={result.has_waits} metric={result.metrics[0]?.title} />
            {ranges.isZoomed && <Button onClick={ranges.showAll}>Whole run</Button>}
            <Button
              icon="zoomOut"
              title="Zoom out"
              disabled={!ranges.isZoomed}
              onClick={() => ranges.zoom(2)}
            />
            <Button
              icon="zoomIn"
              title={ranges.range ? "Zoom to the range" : "Zoom in"}
              onClick={ranges.zoomIn}
            />
          </>
        )}
      </div>
      {isShown && <Lanes key={by} result={result} ranges={ranges} showsWakeups={showsWakeups} />}
    </section>
  );
}
