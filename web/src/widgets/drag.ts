import type { PointerEvent as ReactPointerEvent } from "react";

/** Follows the pointer from a press until it is released, wherever it goes. */
export function drag(
  press: ReactPointerEvent<HTMLElement>,
  onMove: (dx: number, dy: number) => void,
  onRelease?: (dx: number, dy: number) => void,
): void {
  if (press.button !== 0) return;
  const { clientX, clientY } = press;
  const element: HTMLElement = press.currentTarget;
  const ended = new AbortController();
  const follow = (name: "pointermove" | "pointerup", to?: typeof onMove): void =>
    element.addEventListener(name, (now) => to?.(now.clientX - clientX, now.clientY - clientY), {
      signal: ended.signal,
    });
  follow("pointermove", onMove);
  follow("pointerup", onRelease);
  element.addEventListener("lostpointercapture", () => ended.abort(), { signal: ended.signal });
  element.setPointerCapture(press.pointerId);
}
