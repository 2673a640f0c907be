// Arrows from each jump to its target, in the gutter of the assembly.
import type { ReactElement } from "react";

import type { Fields } from "../api/types";
import { classes } from "../format";

const [MOST_TRACKS, TRACK_WIDTH, LEAD] = [8, 6, 10];

interface Jump {
  from: number;
  to: number;
  /** 0 is nearest to the code. */
  track: number;
}

/** Shorter jumps get the inner tracks, so that arrows nest as loops do. */
export function jumpsOf(rows: Fields[]): Jump[] {
  const rowOf = new Map(rows.map((row, index) => [row.Address, index]));
  const taken = new Uint8Array(rows.length);
  return rows
    .flatMap((row, from) => {
      const to = row["Jump Target"] ? rowOf.get(row["Jump Target"]) : undefined;
      return to === undefined ? [] : { from, to };
    })
    .sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from))
    .map(({ from, to }) => {
      const span = taken.subarray(Math.min(from, to), Math.max(from, to) + 1);
      const used = span.reduce((all, tracks) => all | tracks, 0);
      let track = 0;
      while (track < MOST_TRACKS - 1 && used & (1 << track)) track++;
      span.set(span.map((tracks) => tracks | (1 << track)));
      return { from, to, track };
    });
}

export const gutterWidth = (jumps: Jump[]): number =>
  LEAD + 4 + TRACK_WIDTH * jumps.reduce((most, { track }) => Math.max(most, track + 1), 0);

/** The part of each arrow that crosses one row. */
export function Arrows(props: {
  jumps: Jump[];
  row: number;
  cursor: number | null;
  width: number;
  height: number;
}): ReactElement {
  const { row, cursor, width, height } = props;
  const middle = Math.floor(height / 2) + 0.5;
  // Jumps that share a track draw the same line, so each path is kept once.
  const paths = new Map<string, string>();
  for (const { from, to, track } of props.jumps) {
    const [top, bottom] = [Math.min(from, to), Math.max(from, to)];
    if (row < top || row > bottom) continue;
    const x = width - LEAD - track * TRACK_WIDTH - 0.5;
    let path = `M${x} ${row === top ? middle : 0}V${row === bottom ? middle : height}`;
    if (row === from || row === to) path += `M${x} ${middle}H${width - 1}`;
    if (row === to) path += `m-3.5 -3l3.5 3l-3.5 3`;
    const isChosen = cursor === from || cursor === to;
    if (isChosen || !paths.has(path))
      paths.set(path, classes(to <= from && "back", isChosen && "chosen"));
  }
  return (
    <svg className="arrows" width={width} height={height} aria-hidden="true">
      {[...paths].map(([path, className]) => (
        <path key={path} d={path} className={className} />
      ))}
    </svg>
  );
}
