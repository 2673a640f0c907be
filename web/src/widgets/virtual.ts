// Scrolling through more rows than the document could hold.
import { type RefObject, useCallback, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";

import { clamp } from "../format";

// Browsers cap an element's height. Past this, a pixel of scrolling moves the rows by more.
const TALLEST = 8_000_000;

interface Virtual {
  scroller: RefObject<HTMLDivElement>;
  /** Of the part that shows rows. */
  width: number;
  height: number;
  /** Give the scroller's content this height. */
  contentHeight: number;
  /** How many pixels of rows are above the top edge. */
  offset: number;
  /** The rows in view: from `first` up to but not including `end`. */
  first: number;
  end: number;
  /** Where to put a row in the content. */
  topOf: (row: number) => number;
  /** With `centres`, a row that is near an edge is moved away from it. */
  reveal: (row: number, centres?: boolean) => void;
}

/** `headerHeight` of the scroller is taken by a header that stays in place. */
export function useVirtual(rowCount: number, rowHeight: number, headerHeight = 0): Virtual {
  const scroller = useRef<HTMLDivElement>(null);
  const [{ top, width, height }, setBox] = useState({ top: 0, width: 0, height: 0 });

  useLayoutEffect(() => {
    const element = scroller.current as HTMLDivElement;
    const measure = (): void =>
      setBox({
        top: element.scrollTop,
        width: element.clientWidth,
        height: Math.max(0, element.clientHeight - headerHeight),
      });
    // Drawn in the frame that scrolled, or that frame would show a gap.
    const onScroll = (): void => flushSync(measure);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", onScroll, { passive: true });
    measure();
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", onScroll);
    };
  }, [headerHeight]);

  const fullHeight = rowCount * rowHeight;
  const contentHeight = Math.min(fullHeight, TALLEST);
  const scale = fullHeight > TALLEST ? (fullHeight - height) / (TALLEST - height) : 1;
  const offset = clamp(top * scale, 0, Math.max(0, fullHeight - height));

  const reveal = useCallback(
    (row: number, centres = false): void => {
      const element = scroller.current as HTMLDivElement;
      const room = element.clientHeight - headerHeight;
      const above = row * rowHeight - element.scrollTop * scale;
      const below = above + rowHeight - room;
      const margin = centres ? room / 4 : 0;
      if (above >= margin && below <= -margin) return;
      const isNear = !centres && above >= -2 * rowHeight && below <= 2 * rowHeight;
      const move = isNear ? (above < 0 ? above : below) : above - (room - rowHeight) / 2;
      element.scrollTop += move / scale;
    },
    [rowHeight, headerHeight, scale],
  );

  return {
    scroller,
    width,
    height,
    contentHeight,
    offset,
    first: Math.floor(offset / rowHeight),
    end: Math.min(rowCount, Math.ceil((offset + height) / rowHeight)),
    topOf: (row) => row * rowHeight + (scale === 1 ? 0 : top - offset),
    reveal,
  };
}
