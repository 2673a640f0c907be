// A canvas along the time axis, on which a range can be dragged.
import { type ReactElement, type ReactNode, useEffect, useRef, useState } from "react";

import { clamp } from "../format";
import { Canvas, type Easel } from "../widgets/canvas";
import { type Point, Tooltip } from "../widgets/floating";
import { lengthOf, rangeText } from "./range";
import type { Ranges } from "./use_ranges";

export function Plot(props: {
  width: number;
  height: number;
  ranges: Ranges;
  paint: (easel: Easel) => void;
  /** For the tooltip; `y` is from the top of the plot. */
  describe: (time: number, y: number) => ReactNode;
}): ReactElement {
  const { ranges, width, height } = props;
  const { range, window } = ranges;
  const box = useRef<HTMLDivElement>(null);
  const [pointer, setPointer] = useState<(Point & { plot: DOMRect }) | null>(null);

  // React listens to the wheel passively, which could not keep the page from zooming.
  useEffect(() => {
    const element = box.current as HTMLDivElement;
    function onWheel(event: WheelEvent): void {
      const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
      const pivot = ranges.timeAt(event.clientX, element.getBoundingClientRect());
      if (event.ctrlKey || event.metaKey)
        ranges.zoom(2 ** clamp(event.deltaY / 100, -0.6, 0.6), pivot);
      else if (ranges.isZoomed && Math.abs(sideways) >= Math.abs(event.deltaY))
        ranges.pan(sideways / width);
      else return;
      event.preventDefault();
    }
    element.addEventListener("wheel", onWheel, { passive: false });
    return () => element.removeEventListener("wheel", onWheel);
  });

  const [left = 0, right = 0] = (range ?? []).map((time) =>
    clamp(((time - window[0]) / lengthOf(window)) * width, -2, width + 2),
  );
  const isOnEnd = pointer && ranges.anchorAt(pointer.x, pointer.plot) !== undefined;
  const details =
    pointer &&
    (ranges.isDragging && range
      ? rangeText(range)
      : props.describe(ranges.timeAt(pointer.x, pointer.plot), pointer.y - pointer.plot.top));
  return (
    <div
      ref={box}
      className="plot"
      style={{ width, height, cursor: isOnEnd ? "ew-resize" : undefined }}
      onPointerDown={ranges.onPointerDown}
      onDoubleClick={ranges.zoomIn}
      onPointerMove={({ clientX: x, clientY: y, currentTarget }) =>
        setPointer({ x, y, plot: currentTarget.getBoundingClientRect() })
      }
      onPointerLeave={() => setPointer(null)}
    >
      <Canvas width={width} height={height} paint={props.paint} />
      {range && <div className="range" style={{ left, width: right - left }} />}
      {pointer && <div className="hairline" style={{ left: pointer.x - pointer.plot.left }} />}
      {pointer && details && <Tooltip at={pointer}>{details}</Tooltip>}
    </div>
  );
}
