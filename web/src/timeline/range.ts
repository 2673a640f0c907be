// Stretches of time, in seconds from the start of the collection.
import { clamp, duration } from "../format";

export type Range = readonly [begin: number, end: number];

const SHORTEST = 1e-6;

export const lengthOf = ([begin, end]: Range): number => end - begin;

/** Reads BEGIN:END, as -time-filter does. Null if there is none, or it makes no sense. */
export function rangeOf(place: URLSearchParams, name: string, whole: number): Range | null {
  const [begin, end] = place.get(name)?.split(":") ?? [];
  const range = [Number(begin), end === "" ? whole : Number(end)] as const;
  return lengthOf(range) > 0 ? range : null;
}

/** Enough decimals to tell apart points that are `step` apart. */
export const decimalsFor = (step: number): number =>
  clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 9);

export function rangeValue(range: Range): string {
  const decimals = Math.max(3, decimalsFor(lengthOf(range) / 1000));
  return range.map((time) => time.toFixed(decimals)).join(":");
}

export function rangeText(range: Range): string {
  const decimals = Math.max(3, decimalsFor(lengthOf(range) / 10));
  return `${range.map((time) => `${time.toFixed(decimals)}s`).join(" – ")} (${duration(lengthOf(range))})`;
}

/** A range of `length` that starts as near to `begin` as `bounds` allow. */
export function placed(begin: number, length: number, bounds: Range): Range {
  const kept = clamp(length, SHORTEST, lengthOf(bounds));
  const start = clamp(begin, bounds[0], bounds[1] - kept);
  return [start, start + kept];
}

/** `pivot` stays where it is on the screen. */
export function scaled(range: Range, factor: number, pivot: number, bounds: Range): Range {
  return placed(pivot - (pivot - range[0]) * factor, lengthOf(range) * factor, bounds);
}

/** Round times in `range`, about `wanted` of them, and the step between them. */
export function ticks(range: Range, wanted: number): [number[], number] {
  const rough = lengthOf(range) / Math.max(1, wanted);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((each) => each * power >= rough) ?? 10);
  const first = Math.ceil(range[0] / step);
  const length = Math.floor(range[1] / step) - first + 1;
  return [Array.from({ length }, (_, index) => (first + index) * step), step];
}
