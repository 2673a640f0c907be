import { type ReactElement, type ReactNode, useRef } from "react";

import { clamp, classes } from "../format";
import { usePreference } from "../state/preferences";
import { drag } from "./drag";

const [LEAST, MOST, KEY_STEP] = [10, 85, 24];

/** Two panes with a divider that can be moved. Without a second, the first has all the room. */
export function Split(props: {
  name: string;
  isStacked?: boolean;
  /** Of the second pane, as a length of CSS, until the user moves the divider. */
  size: string;
  /** The second pane is as small as its content. */
  isFolded?: boolean;
  children: [ReactNode, ReactNode];
}): ReactElement {
  const { name, isStacked = false, isFolded = false, children } = props;
  const [moved, setMoved] = usePreference<number | null>(`split.${name}`, null);
  const box = useRef<HTMLDivElement>(null);
  const second = useRef<HTMLDivElement>(null);
  const sizeOf = ({ current }: typeof box): number =>
    (isStacked ? current?.clientHeight : current?.clientWidth) ?? 0;
  const resize = (pixels: number): void =>
    setMoved(clamp((100 * pixels) / sizeOf(box), LEAST, MOST));
  const size = moved === null ? props.size : `${moved}%`;
  return (
    <div ref={box} className={classes("split", isStacked && "stacked")}>
      <div className="pane first">{children[0]}</div>
      {children[1] && !isFolded && (
        <div
          className="divider"
          role="separator"
          tabIndex={0}
          aria-label={`Resize the ${name}`}
          aria-orientation={isStacked ? "horizontal" : "vertical"}
          aria-valuenow={moved === null ? undefined : Math.round(moved)}
          onDoubleClick={() => setMoved(null)}
          onPointerDown={(press) => {
            const from = sizeOf(second);
            press.preventDefault();
            drag(press, (dx, dy) => resize(from - (isStacked ? dy : dx)));
          }}
          onKeyDown={({ key }) => {
            if (key === "ArrowUp" || key === "ArrowLeft") resize(sizeOf(second) + KEY_STEP);
            if (key === "ArrowDown" || key === "ArrowRight") resize(sizeOf(second) - KEY_STEP);
          }}
        />
      )}
      {children[1] && (
        <div ref={second} className="pane second" style={{ flexBasis: isFolded ? "auto" : size }}>
          {children[1]}
        </div>
      )}
    </div>
  );
}
