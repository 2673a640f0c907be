import { type HTMLAttributes, type ReactElement, useLayoutEffect, useRef } from "react";
import { createPortal } from "react-dom";

export interface Point {
  x: number;
  y: number;
}

const MARGIN = 6;

/** A box beside a point of the window, on whichever side has room. */
export function Floating(
  props: { at: Point; gap?: number } & HTMLAttributes<HTMLDivElement>,
): ReactElement {
  const { at, gap = 0, ...rest } = props;
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    const place = (from: number, size: number, room: number): string =>
      `${Math.max(MARGIN, from + gap + size + MARGIN <= room ? from + gap : from - gap - size)}px`;
    element.style.left = place(at.x, element.offsetWidth, innerWidth);
    element.style.top = place(at.y, element.offsetHeight, innerHeight);
  });
  return createPortal(<div ref={box} {...rest} />, document.body);
}

export function Tooltip(props: { at: Point } & HTMLAttributes<HTMLDivElement>): ReactElement {
  return <Floating className="tooltip" role="tooltip" gap={14} {...props} />;
}
