// Where the boxes of a flame graph go, and how to step from one to the next.
import type { Flame, FlameNode } from "../api/types";

export const LEVEL_HEIGHT = 18;

export interface Box {
  node: FlameNode;
  /** Fractions of the graph's width. */
  left: number;
  width: number;
  /** It is above the node that is zoomed to, so its width is not to scale. */
  isAncestor: boolean;
}

/** The boxes of each depth, from left to right. */
export type Levels = Box[][];

export const rootOf = (flame: Flame): FlameNode | undefined =>
  flame.nodes.find(({ id }) => id === flame.root) ?? flame.nodes[0];

export function layOut(flame: Flame): Levels {
  const root = rootOf(flame);
  const levels: Levels = [];
  if (!root?.total) return levels;
  for (const node of flame.nodes) {
    const isAncestor = node.depth < root.depth;
    const [left, width] = isAncestor ? [0, 1] : [node.start / root.total, node.total / root.total];
    (levels[node.depth] ??= []).push({ node, left, width, isAncestor });
  }
  return levels;
}

/** The depth at which the graph first forks. Above it is a trunk of frames that every stack has. */
export function firstFork(levels: Levels): number {
  const widest = (level: Box[]): number =>
    level.reduce((most, box) => Math.max(most, box.width), 0);
  return Math.max(
    0,
    levels.findIndex((level) => widest(level) < 0.8),
  );
}

export const boxAt = (levels: Levels, depth: number, x: number): Box | undefined =>
  levels[depth]?.find(({ left, width }) => x >= left && x < left + width);

export function neighbour(levels: Levels, from: Box, key: string): Box | undefined {
  const { depth } = from.node;
  const level = levels[depth] ?? [];
  switch (key) {
    case "ArrowLeft":
      return level[level.indexOf(from) - 1];
    case "ArrowRight":
      return level[level.indexOf(from) + 1];
    case "ArrowUp":
      return boxAt(levels, depth - 1, from.left + from.width / 2);
    case "ArrowDown":
      return levels[depth + 1]?.find((box) => boxAt([[from]], 0, box.left + box.width / 2));
    default:
      return undefined;
  }
}
