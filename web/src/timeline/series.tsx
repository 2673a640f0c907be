// A graph of the heap in use or of DRAM's bandwidth, along the time axis.
import { type ReactElement, useCallback } from "react";

import type { Series, Timeline } from "../api/types";
import { bytes } from "../format";
import type { Easel } from "../widgets/canvas";
import { Spacer } from "../widgets/controls";
import { OVERALL_HEIGHT, paintSeries } from "./paint";
import { Plot } from "./plot";
import type { Ranges } from "./use_ranges";

export function SeriesGraph(props: {
  series: Series;
  timeline: Timeline;
  ranges: Ranges;
  width: number;
  labelWidth: number;
}): ReactElement {
  const { series, timeline, ranges } = props;
  const { window } = ranges;
  const peak = Math.max(0, ...series.values.map((value) => value ?? 0));
  const text = (value: number): string => `${bytes(value)}${series.is_rate ? "/s" : ""}`;
  const paint = useCallback(
    (easel: Easel) => paintSeries(easel, window, timeline, series.values, peak),
    [window, timeline, series, peak],
  );

  function describe(time: number): string {
    const { begin, end, bins } = timeline;
    const value = series.values[Math.floor(((time - begin) / (end - begin)) * bins)] ?? null;
    return `${time.toFixed(3)}s · ${value === null ? "not measured" : text(value)}`;
  }

  return (
    <div className="overview" role="group" aria-label={series.title}>
      <div className="overview-label" style={{ width: props.labelWidth }}>
        <span className="line" title="No filter applies to it">
          <span className="text">{series.title}</span>
          <Spacer />
          <span className="muted">to {text(peak)}</span>
        </span>
      </div>
      <Plot
        width={props.width}
        height={OVERALL_HEIGHT}
        ranges={ranges}
        paint={paint}
        describe={describe}
      />
    </div>
  );
}
