import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactElement,
  useCallback,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";

import { resultRoute } from "../api/client";
import type { Flame, FlameNode } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { formatValue, shareOf } from "../format";
import { actionsFor, sourcePlace } from "../shell/actions";
import { go, pick, selectionOf, usePlace } from "../state/place";
import { Canvas, type Easel } from "../widgets/canvas";
import { Link, Spacer } from "../widgets/controls";
import { type Point, Tooltip } from "../widgets/floating";
import { asksForMenu, openMenu } from "../widgets/menu";
import { Failed, NoSamples, StatusLine } from "../widgets/states";
import { useVirtual } from "../widgets/virtual";
import { changeText, Legend, NodeDetails } from "./details";
import { type Box, boxAt, firstFork, layOut, LEVEL_HEIGHT, neighbour, rootOf } from "./layout";
import { paintFlame } from "./paint";

const zoomTo = (node?: FlameNode): void => go({ root: node?.depth ? node.id : null });

function Selected({ flame, node }: { flame: Flame; node: FlameNode }): ReactElement {
  return (
    <>
      <span className="text" role="status" aria-label="Selected frame">
        <strong>{formatValue(node.total, flame.unit)}</strong>{" "}
        {node.before === undefined
          ? shareOf(node.total, flame.whole)
          : changeText(node.before, node.total, flame.unit)}{" "}
        · {node.name}
      </span>
      {node.function && <Link to={sourcePlace(node)}>Show the source</Link>}
    </>
  );
}

function Graph({ flame, isSearched }: { flame: Flame; isSearched: boolean }): ReactElement {
  const levels = useMemo(() => layOut(flame), [flame]);
  const { scroller, width, height, offset, contentHeight, reveal } = useVirtual(
    levels.length,
    LEVEL_HEIGHT,
  );
  const root = rootOf(flame) as FlameNode;
  const [moved, setMoved] = useState<{ root: string; node: FlameNode }>();
  const { id, depth } = moved?.root === root.id ? moved.node : root;
  const selected = levels[depth]?.find(({ node }) => node.id === id);
  function select({ node }: Box): void {
    setMoved({ root: root.id, node });
    reveal(node.depth);
  }
  const [hovered, setHovered] = useState<{ flame: Flame; box: Box; at: Point } | null>(null);
  // A long trunk is scrolled out of the way, once for each zoom.
  const scrolledFor = useRef<string>();
  useLayoutEffect(() => {
    const element = scroller.current as HTMLDivElement;
    if (scrolledFor.current === root.id) return;
    scrolledFor.current = root.id;
    const top = (root.depth || firstFork(levels)) * LEVEL_HEIGHT;
    const isFar = top > element.clientHeight / (root.depth ? 3 : 1.5);
    element.scrollTop = isFar ? top - 4 * LEVEL_HEIGHT : 0;
  }, [scroller, levels, root]);
  const paint = useCallback(
    (easel: Easel) => paintFlame(easel, { levels, offset, isSearched, selected }),
    [levels, offset, isSearched, selected],
  );

  function under({ clientX, clientY, currentTarget }: MouseEvent): Box | undefined {
    const { left, top } = currentTarget.getBoundingClientRect();
    const level = Math.floor((clientY - top + offset) / LEVEL_HEIGHT);
    return boxAt(levels, level, (clientX - left) / width);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!selected || event.altKey) return;
    const next = neighbour(levels, selected, event.key);
    const { left, top } = event.currentTarget.getBoundingClientRect();
    const corner = {
      x: left + selected.left * width,
      y: top + (depth + 1) * LEVEL_HEIGHT - offset,
    };
    if (next) select(next);
    else if (event.key === "Enter") zoomTo(selected.node);
    else if (event.key === "Escape") zoomTo();
    else if (asksForMenu(event)) openMenu(corner, actionsFor(selected.node));
    else return;
    event.preventDefault();
  }

  return (
    <>
      <div
        ref={scroller}
        className="flame"
        role="application"
        aria-label="Flame graph"
        tabIndex={0}
        data-main
        onKeyDown={onKeyDown}
      >
        <div style={{ height: Math.max(contentHeight, height) }}>
          <div
            className="picture"
            style={{ cursor: hovered ? "pointer" : undefined }}
            onPointerMove={(event) => {
              const box = under(event);
              setHovered(box ? { flame, box, at: { x: event.clientX, y: event.clientY } } : null);
            }}
            onPointerLeave={() => setHovered(null)}
            onClick={(event) => {
              const box = under(event);
              if (!box) return;
              select(box);
              zoomTo(box.node);
            }}
            onContextMenu={(event) => {
              const box = under(event);
              if (!box) return;
              event.preventDefault();
              select(box);
              setHovered(null);
              openMenu({ x: event.clientX, y: event.clientY }, actionsFor(box.node));
            }}
          >
            <Canvas width={width} height={height} paint={paint} />
          </div>
        </div>
      </div>
      {hovered?.flame === flame && (
        <Tooltip at={hovered.at}>
          <NodeDetails flame={flame} node={hovered.box.node} />
        </Tooltip>
      )}
      <StatusLine notices={flame.notices}>
        {selected && <Selected flame={flame} node={selected.node} />}
        {root.depth > 0 && (
          <button type="button" className="link" onClick={() => zoomTo()}>
            Zoom out
          </button>
        )}
        {flame.matched !== null && (
          <span className="matched">
            Matches <strong>{formatValue(flame.matched, flame.unit)}</strong>{" "}
            {shareOf(flame.matched, root.total)}
          </span>
        )}
        <Spacer />
        <Legend flame={flame} />
      </StatusLine>
    </>
  );
}

/** With `before`, colours show the change from that result. */
export function FlameGraph(props: {
  result: string;
  metric: string | null;
  groupBy?: string | null;
  before?: string;
}): ReactElement {
  const place = usePlace();
  const { data, failure, query } = useAnswer<Flame>(resultRoute(props.result, "flame"), {
    ...selectionOf(place),
    ...pick(place, "invert", "root", "search"),
    "group-by": props.groupBy,
    metric: props.metric,
    before: props.before,
  });
  if (failure) return <Failed failure={failure} />;
  if (!data) return <div className="fill" />;
  if (!data.whole) return <NoSamples />;
  return <Graph key={String(query.invert)} flame={data} isSearched={!!query.search} />;
}
