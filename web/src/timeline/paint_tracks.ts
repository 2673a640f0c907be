import { fitted, shadeOf } from "../flame/paint";
import type { Easel } from "../widgets/canvas";
import { paintGrid, scaleOf } from "./paint";
import type { Range } from "./range";

/** One slice, or `count` of them that are too short to tell apart. */
export interface Slice {
  begin: number;
  end: number;
  count: number;
  name?: string;
  covered?: number;
  is_unfinished?: boolean;
  callers?: string[];
  value?: number;
  most?: number;
}

export interface TrackLane {
  name: string;
  kind: string;
  row: number;
  least: number;
  most: number;
  slices: Slice[];
}

export interface Tracks {
  lane_count: number;
  offset: number;
  lanes: TrackLane[];
}

export const TRACK_HEIGHT = 18;
const [PADDING, NARROWEST_LABEL] = [4, 28];

function paintSlices(easel: Easel, window: Range, lane: TrackLane, top: number): void {
  const { context, width, style } = easel;
  const x = scaleOf(width, window);
  lane.slices.forEach(({ begin, end, name = "" }, index) => {
    const left = Math.max(-1, x(begin));
    const room = Math.min(width + 1, x(end)) - left;
    const hue = lane.kind === "frames" ? 150 + 40 * (index % 2) : (360 * 37 * shadeOf(name)) % 360;
    context.fillStyle = `hsl(${hue} ${style("slice-shade")})`;
    context.fillRect(left, top + 1, room > 3 ? room - 1 : Math.max(1, room), TRACK_HEIGHT - 2);
    if (room < NARROWEST_LABEL) return;
    context.fillStyle = style("text");
    const label = fitted(context, name, room - 2 * PADDING);
    context.fillText(label, left + PADDING, top + TRACK_HEIGHT / 2 + 0.5);
  });
}

function paintCounter(easel: Easel, window: Range, lane: TrackLane, top: number): void {
  const { context, width, style } = easel;
  const x = scaleOf(width, window);
  const fill = (left: number, right: number, value: number): void => {
    const height = ((TRACK_HEIGHT - 3) * (value - lane.least)) / (lane.most - lane.least || 1) + 1;
    context.fillRect(left, top + TRACK_HEIGHT - 1 - height, right - left, height);
  };
  context.fillStyle = style("time-running");
  lane.slices.forEach(({ begin, value = 0, most = 0 }, index) => {
    const left = Math.round(Math.max(0, x(begin)));
    fill(left, Math.round(x(lane.slices[index + 1]?.begin ?? window[1])), value);
    fill(left, left + 1, most);
  });
}

export function paintTracks(easel: Easel, window: Range, tracks: Tracks, offset: number): void {
  paintGrid(easel, window, 0);
  tracks.lanes.forEach((lane, index) => {
    const top = (tracks.offset + index) * TRACK_HEIGHT - offset;
    if (top > -TRACK_HEIGHT && top < easel.height)
      (lane.kind === "counter" ? paintCounter : paintSlices)(easel, window, lane, top);
  });
}
