// The lanes of tasks, frames, queues and counters, above those of the threads.
import { type ReactElement, useCallback, useState } from "react";

import { resultRoute } from "../api/client";
import type { Query, Result } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { clamp, duration, formatValue, plural } from "../format";
import type { Easel } from "../widgets/canvas";
import { useVirtual } from "../widgets/virtual";
import { paintTracks, type Slice, TRACK_HEIGHT, type TrackLane, type Tracks } from "./paint_tracks";
import { Plot } from "./plot";
import { lengthOf, rangeValue } from "./range";
import type { Ranges } from "./use_ranges";

const [MOST_SHOWN, PIXELS_A_BIN, STRIDE, REACH] = [7, 2, 8, 2];

/** What the lanes of a result take before they scroll. */
export const tracksHeight = (result: Result): number =>
  TRACK_HEIGHT * Math.min(MOST_SHOWN, result.track_lanes);

function Details({ lane, slice }: { lane: TrackLane; slice: Slice }): ReactElement {
  const when = `${slice.begin.toFixed(6)}s`;
  if (lane.kind === "counter")
    return (
      <>
        <div className="text">{lane.name}</div>
        <div className="caption">
          {formatValue(slice.value)} from {when}
        </div>
      </>
    );
  return (
    <>
      <div className="text">{slice.name}</div>
      <div className="caption">
        {slice.count > 1
          ? `The longest of ${plural(slice.count, "slice")} that take ${duration(slice.covered ?? 0)}`
          : duration(slice.end - slice.begin)}{" "}
        from {when}
        {slice.is_unfinished && " (unfinished)"}
      </div>
      {slice.callers?.map((name, depth) => (
        <div key={depth} className="caption">
          ← {name}
        </div>
      ))}
    </>
  );
}

export function TrackLanes(props: {
  result: Result;
  ranges: Ranges;
  selection: Query;
  /** Of the labels, and of the plots that these must line up with. */
  labelWidth: number;
  width: number;
}): ReactElement {
  const { result, ranges, labelWidth, width } = props;
  const { window } = ranges;
  const [laneCount, setLaneCount] = useState(result.track_lanes);
  const virtual = useVirtual(laneCount, TRACK_HEIGHT);
  const { first, end, offset } = virtual;
  const { data } = useAnswer<Tracks>(width ? resultRoute(result.name, "tracks") : null, {
    ...props.selection,
    window: ranges.isZoomed && rangeValue(window),
    bins: clamp(Math.round(width / PIXELS_A_BIN / 20) * 20, 20, 4096),
    offset: first - (first % STRIDE),
    limit: STRIDE + MOST_SHOWN + 1,
  });
  if (data && data.lane_count !== laneCount) setLaneCount(data.lane_count);
  const laneAt = (index: number): TrackLane | undefined => data?.lanes[index - data.offset];
  const paint = useCallback(
    (easel: Easel) => data && paintTracks(easel, window, data, offset),
    [window, data, offset],
  );

  function describe(time: number, y: number): ReactElement | undefined {
    const lane = laneAt(Math.floor((y + offset) / TRACK_HEIGHT));
    if (!lane) return undefined;
    const reach = (REACH * lengthOf(window)) / width;
    const latest = (until: number): Slice | undefined =>
      lane.slices.filter(({ begin }) => begin <= until).at(-1);
    const slice = [latest(time), latest(time + reach)].find(
      (each) => each && (lane.kind === "counter" || each.end + reach >= time),
    );
    return slice && <Details lane={lane} slice={slice} />;
  }

  const height = TRACK_HEIGHT * Math.min(MOST_SHOWN, laneCount);
  return (
    <div
      ref={virtual.scroller}
      className="lanes tracks"
      style={{ height }}
      role="group"
      aria-label="Tracks"
    >
      <div style={{ height: virtual.contentHeight }}>
        <div className="picture" style={{ marginLeft: labelWidth }}>
          <Plot width={width} height={height} ranges={ranges} paint={paint} describe={describe} />
        </div>
        {Array.from({ length: Math.max(0, end - first) }, (_, at) => {
          const [index, lane] = [first + at, laneAt(first + at)];
          const style = { top: virtual.topOf(index), width: labelWidth, height: TRACK_HEIGHT };
          const repeats = at > 0 && !!lane?.row && laneAt(index - 1)?.name === lane.name;
          return (
            <div key={index} className="lane-label" style={style} title={lane?.name}>
              <span className="text">{!repeats && lane?.name}</span>
            </div>
          );
        })}
      </div>
    </div>
  );
}
