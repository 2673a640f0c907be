// The two ranges of a timeline, and what moves them: the window that is shown, and the range that
// filters every view.
import { type KeyboardEvent, type PointerEvent, useMemo, useState } from "react";

import { clamp } from "../format";
import { adjust, go, usePlace } from "../state/place";
import { drag } from "../widgets/drag";
import { lengthOf, placed, type Range, rangeOf, rangeValue, scaled } from "./range";

const [GRIP, SLOP] = [5, 3];

export interface Ranges {
  window: Range;
  isZoomed: boolean;
  /** Follows the pointer during a drag. */
  range: Range | null;
  isDragging: boolean;
  timeAt: (x: number, plot: DOMRect) => number;
  /** The other end of the range, if `x` is on one of its ends. */
  anchorAt: (x: number, plot: DOMRect) => number | undefined;
  zoom: (factor: number, pivot?: number) => void;
  pan: (share: number) => void;
  zoomIn: () => void;
  showAll: () => void;
  onPointerDown: (press: PointerEvent<HTMLElement>) => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

export function useRanges(duration: number): Ranges {
  const place = usePlace();
  const whole: Range = [0, duration];
  const [begin, end] = rangeOf(place, "window", duration) ?? whole;
  const window = useMemo((): Range => [begin, end], [begin, end]);
  const chosen = rangeOf(place, "time-filter", duration);
  const [dragged, setDragged] = useState<Range | null>(null);
  const span = lengthOf(window);

  const show = (next: Range): void =>
    adjust({ window: lengthOf(next) < duration && rangeValue(next) });
  const zoom = (factor: number, pivot = (begin + end) / 2): void =>
    show(scaled(window, factor, pivot, whole));
  const zoomIn = (): void =>
    chosen && lengthOf(chosen) < 0.9 * span ? go({ window: rangeValue(chosen) }) : zoom(0.5);
  const timeAt = (x: number, plot: DOMRect): number =>
    begin + span * clamp((x - plot.left) / plot.width, 0, 1);

  function anchorAt(x: number, plot: DOMRect): number | undefined {
    const isAt = (time: number): boolean =>
      Math.abs(plot.left + ((time - begin) / span) * plot.width - x) <= GRIP;
    if (!chosen) return undefined;
    return isAt(chosen[1]) ? chosen[0] : isAt(chosen[0]) ? chosen[1] : undefined;
  }

  function onPointerDown(press: PointerEvent<HTMLElement>): void {
    const plot = press.currentTarget.getBoundingClientRect();
    const anchor = anchorAt(press.clientX, plot) ?? timeAt(press.clientX, plot);
    const reach = (dx: number): Range | null => {
      const time = timeAt(press.clientX + dx, plot);
      if (Math.abs(dx) < SLOP || time === anchor) return null;
      return [Math.min(anchor, time), Math.max(anchor, time)];
    };
    drag(
      press,
      (dx) => setDragged(reach(dx)),
      (dx) => {
        const range = reach(dx);
        setDragged(null);
        if (range) go({ "time-filter": rangeValue(range) });
      },
    );
  }

  function nudge(direction: number, movesEnd: boolean): void {
    const step = (direction * span) / 50;
    if (!chosen) return go({ "time-filter": rangeValue(placed(begin, span / 10, whole)) });
    const [from, length] = [chosen[0], lengthOf(chosen)];
    const next = movesEnd
      ? placed(from, Math.max(length + step, span / 50), [from, duration])
      : placed(from + step, length, whole);
    adjust({ "time-filter": rangeValue(next) });
  }

  function onKeyDown(event: KeyboardEvent): void {
    const effect = {
      ArrowLeft: () => nudge(-1, event.shiftKey),
      ArrowRight: () => nudge(1, event.shiftKey),
      Enter: zoomIn,
      Escape: () => go({ "time-filter": null }),
      "+": () => zoom(0.5),
      "=": () => zoom(0.5),
      "-": () => zoom(2),
    }[event.key];
    if (!effect || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    effect();
  }

  return {
    window,
    isZoomed: span < duration,
    range: dragged ?? chosen,
    isDragging: dragged !== null,
    timeAt,
    anchorAt,
    zoom,
    pan: (share) => show(placed(begin + share * span, span, whole)),
    zoomIn,
    showAll: () => go({ window: null }),
    onPointerDown,
    onKeyDown,
  };
}
