import type { Lane, Timeline } from "../api/types";
import type { Easel } from "../widgets/canvas";
import { decimalsFor, lengthOf, type Range, ticks } from "./range";

export const [RULER_HEIGHT, OVERALL_HEIGHT, LANE_HEIGHT] = [20, 34, 22];
const TICK_SPACING = 90;

/** `window` is what is shown. An answer that was for another is stretched until the next comes. */
export function scaleOf(width: number, window: Range): (time: number) => number {
  return (time) => ((time - window[0]) / lengthOf(window)) * width;
}

export function paintGrid(easel: Easel, window: Range, from: number): void {
  const { context, width, height, style } = easel;
  const x = scaleOf(width, window);
  context.fillStyle = style("line-soft");
  for (const time of ticks(window, width / TICK_SPACING)[0])
    context.fillRect(Math.round(x(time)), from, 1, height);
}

/** Fills a step for each bin, as high above `base` as `heightOf` says. */
function fillBins(
  { context, width }: Easel,
  window: Range,
  timeline: Timeline,
  base: number,
  heightOf: (bin: number) => number,
): void {
  const x = scaleOf(width, window);
  const density = devicePixelRatio;
  // On whole pixels of the screen, or a seam would show between steps.
  const edge = (bin: number): number => {
    const time = timeline.begin + ((timeline.end - timeline.begin) * bin) / timeline.bins;
    return Math.round(x(time) * density) / density;
  };
  for (let bin = 0, end = 1; bin < timeline.bins; bin = end++) {
    const height = heightOf(bin);
    while (end < timeline.bins && heightOf(end) === height) end++;
    if (height > 0) context.fillRect(edge(bin), base - height, edge(end) - edge(bin), height);
  }
}

function paintMarks(easel: Easel, window: Range, timeline: Timeline, from: number): void {
  const { context, width, height, style } = easel;
  const x = scaleOf(width, window);
  timeline.marks.forEach(({ kind, time }, index) => {
    if (kind === "pause") {
      const resume = timeline.marks.find((mark, at) => at > index && mark.kind === "resume");
      context.fillStyle = style("time-paused");
      context.fillRect(x(time), from, x(resume?.time ?? window[1]) - x(time), height);
    } else if (kind === "mark") {
      context.fillStyle = style("time-mark");
      context.fillRect(Math.round(x(time)), from, 1, height);
    }
  });
}

export const peakOf = (timeline: Timeline): number =>
  Math.max(1, Math.ceil(Math.max(...timeline.overall) - 0.25));

export function paintOverview(easel: Easel, window: Range, timeline: Timeline | undefined): void {
  const { context, width, height, style } = easel;
  const x = scaleOf(width, window);
  const [times, step] = ticks(window, width / TICK_SPACING);
  paintGrid(easel, window, 5);
  context.fillStyle = style("muted");
  for (const time of times) {
    const label = `${time.toFixed(decimalsFor(step))}s`;
    if (x(time) + context.measureText(label).width + 6 < width)
      context.fillText(label, x(time) + 4, RULER_HEIGHT / 2 + 1);
  }
  if (!timeline) return;
  const peak = peakOf(timeline);
  context.fillStyle = style("time-overall");
  fillBins(easel, window, timeline, height, (bin) =>
    Math.min(OVERALL_HEIGHT, ((OVERALL_HEIGHT - 3) * (timeline.overall[bin] ?? 0)) / peak),
  );
  paintMarks(easel, window, timeline, RULER_HEIGHT);

  let free = -Infinity;
  for (const { kind, time, label } of timeline.marks) {
    if (kind === "resume" || x(time) < free) continue;
    const text = kind === "pause" ? "paused" : (label ?? "").slice(0, 40) || "mark";
    const size = context.measureText(text).width + 8;
    free = x(time) + size;
    context.fillStyle = style(kind === "pause" ? "muted" : "time-mark");
    context.fillRect(Math.round(x(time)), RULER_HEIGHT, size, 14);
    context.fillStyle = style("surface");
    context.fillText(text, x(time) + 4, RULER_HEIGHT + 7.5);
  }
}

export function paintSeries(
  easel: Easel,
  window: Range,
  timeline: Timeline,
  values: (number | null)[],
  peak: number,
): void {
  paintGrid(easel, window, 0);
  easel.context.fillStyle = easel.style("time-overall");
  fillBins(easel, window, timeline, easel.height, (bin) =>
    Math.ceil(((OVERALL_HEIGHT - 3) * (values[bin] ?? 0)) / (peak || 1)),
  );
  paintMarks(easel, window, timeline, 0);
}

/**
 * A lane's states are stacked. Each layer gives the percentage of a bin that it reaches up to, and
 * is painted over the one before. Its name is that of a variable of the style sheet.
 */
type Layer = [name: string, reach: (bin: number) => number];

function layersOf(lane: Lane): Layer[] {
  const at = (shares: number[] | null, bin: number): number => shares?.[bin] ?? 0;
  const onCpu = (bin: number): number => at(lane.on_cpu, bin);
  const ready = (bin: number): number => onCpu(bin) + at(lane.ready, bin);
  const waiting = (bin: number): number => ready(bin) + at(lane.waiting, bin);
  const switches: Layer[] = [
    ["idle", waiting],
    ["waiting", (bin) => waiting(bin) - at(lane.idle, bin)],
    ["ready", ready],
    ["on-cpu", onCpu],
  ];
  return [
    ...(lane.on_cpu ? switches : []),
    ["running", (bin) => at(lane.running, bin)],
    ["spinning", (bin) => at(lane.spinning, bin)],
  ];
}

function paintLane(easel: Easel, window: Range, timeline: Timeline, lane: Lane, top: number): void {
  const { context, width, style } = easel;
  const [base, tallest] = [top + LANE_HEIGHT - 5, LANE_HEIGHT - 8];
  for (const [name, reach] of layersOf(lane)) {
    context.fillStyle = style(`time-${name}`);
    fillBins(easel, window, timeline, base, (bin) =>
      Math.ceil((tallest * Math.min(100, reach(bin))) / 100),
    );
  }
  const x = scaleOf(width, window);
  context.fillStyle = style("time-sample");
  for (const time of lane.samples ?? []) context.fillRect(Math.floor(x(time)), base + 1, 1, 3);
}

function paintWakeups(easel: Easel, window: Range, timeline: Timeline, offset: number): void {
  const { context, width, style } = easel;
  const x = scaleOf(width, window);
  const middles = new Map(
    timeline.lanes.map(({ id }, at) => [id, (timeline.offset + at + 0.45) * LANE_HEIGHT - offset]),
  );
  const wakeups = timeline.wakeups ?? [];
  context.fillStyle = style("time-wakeup");
  // Hundreds of solid arrows would hide the lanes.
  context.globalAlpha = Math.max(0.15, Math.min(1, 60 / wakeups.length));
  for (const wakeup of wakeups) {
    const [from, to, at] = [middles.get(wakeup.from), middles.get(wakeup.to), x(wakeup.time)];
    if (to === undefined) continue;
    // A waker that is not among the lanes gets a short arrow from above.
    const start = from ?? to - LANE_HEIGHT / 2;
    const back = start < to ? -4 : 4;
    context.fillRect(at - 0.5, start, 1, to - start + back);
    context.beginPath();
    context.moveTo(at, to);
    context.lineTo(at - 2.5, to + back);
    context.lineTo(at + 2.5, to + back);
    context.fill();
  }
}

export function paintLanes(
  easel: Easel,
  window: Range,
  timeline: Timeline,
  offset: number,
  showsWakeups: boolean,
): void {
  paintGrid(easel, window, 0);
  timeline.lanes.forEach((lane, index) => {
    const top = (timeline.offset + index) * LANE_HEIGHT - offset;
    if (top > -LANE_HEIGHT && top < easel.height) paintLane(easel, window, timeline, lane, top);
  });
  paintMarks(easel, window, timeline, 0);
  if (showsWakeups) paintWakeups(easel, window, timeline, offset);
}
