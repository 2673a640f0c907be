import type { FlameNode } from "../api/types";
import type { Easel } from "../widgets/canvas";
import { type Box, LEVEL_HEIGHT, type Levels } from "./layout";

const [PADDING, NARROWEST_LABEL] = [5, 28];

/** Each is a variable of the style sheet, `--flame-NAME`. */
export const CATEGORIES = {
  user: "Your code",
  system: "System libraries",
  kernel: "Kernel",
  loop: "Loops",
  other: "Not code",
};

export function categoryOf({ kind, module, is_system }: FlameNode): keyof typeof CATEGORIES {
  if (kind === "marker" || kind === "group") return "other";
  if (kind === "loop") return "loop";
  if (module === "vmlinux" || module?.endsWith(".ko")) return "kernel";
  return is_system ? "system" : "user";
}

/** From 0 to 1, and the same for a name wherever it appears. */
export function shadeOf(name: string): number {
  let hash = 0;
  for (let at = 0; at < Math.min(name.length, 40); at++)
    hash = (hash * 31 + name.charCodeAt(at)) % 997;
  return hash / 997;
}

export function fitted(context: CanvasRenderingContext2D, text: string, room: number): string {
  let shown = text.slice(0, Math.ceil(room / 3));
  let { width } = context.measureText(shown);
  if (width <= room && shown === text) return text;
  while (shown && width > room - 9) {
    shown = shown.slice(0, Math.min(shown.length - 1, (shown.length * (room - 9)) / width));
    ({ width } = context.measureText(shown));
  }
  return `${shown}…`;
}

interface Scene {
  levels: Levels;
  /** How far the graph is scrolled. */
  offset: number;
  isSearched: boolean;
  selected?: Box;
}

export function paintFlame({ context, width, height, style }: Easel, scene: Scene): void {
  const rectangle = ({ node, left, width: share }: Box): [number, number, number, number] => {
    const [from, to] = [left * width, (left + share) * width];
    const y = node.depth * LEVEL_HEIGHT - scene.offset;
    if (to - from < 3) return [from, y, Math.max(0.5, (to - from) * 0.8), LEVEL_HEIGHT - 1];
    return [Math.round(from), y, Math.round(to) - Math.round(from) - 1, LEVEL_HEIGHT - 1];
  };
  const ink = (name: string, alpha: number): void => {
    context.fillStyle = style(`flame-${name}`);
    context.globalAlpha = alpha;
  };

  function paintBox(box: Box): void {
    const { node } = box;
    const [x, y, w, h] = rectangle(box);
    const strength = node.is_match || !(scene.isSearched || box.isAncestor) ? 1 : 0.4;
    const fill = (name: string, alpha: number): void => {
      ink(name, alpha * strength);
      context.fillRect(x, y, w, h);
    };
    if (node.before !== undefined) {
      const change = (node.total - node.before) / Math.max(node.total, node.before);
      fill("other", 1);
      fill(change > 0 ? "slower" : "faster", Math.abs(change));
    } else {
      const colour = node.is_match ? "match" : categoryOf(node);
      fill(colour, 1);
      fill(`${colour}-deep`, shadeOf(node.name));
    }
    if (w < NARROWEST_LABEL) return;
    ink("text", strength < 1 ? 0.6 : 1);
    context.fillText(fitted(context, node.name, w - 2 * PADDING), x + PADDING, y + h / 2 + 0.5);
  }

  context.font = `11.5px ${style("sans")}`;
  const first = Math.floor(scene.offset / LEVEL_HEIGHT);
  for (const level of scene.levels.slice(first, first + 2 + height / LEVEL_HEIGHT))
    level.forEach(paintBox);
  if (!scene.selected) return;
  const [x, y, w, h] = rectangle(scene.selected);
  context.globalAlpha = 1;
  context.strokeStyle = style("text");
  context.lineWidth = 1.5;
  context.strokeRect(x + 0.75, y + 0.75, Math.max(1, w - 1.5), h - 1.5);
}
