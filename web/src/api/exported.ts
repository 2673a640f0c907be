// Answers the page's questions from the data that `tine export html` wrote. It chooses among rows
// that are already summed, and adds none up.
import { Failure } from "./failure";
import type { Flame, Listing, Query, Result, Sheet, Summary, Tree, TreeRow, Value } from "./types";

interface Export {
  result: Result;
  selection: string;
  summary: Summary;
  symbols: Sheet;
  "bottom-up": Tree;
  "top-down": Tree;
  flame: Flame;
  "flame-inverted": Flame;
  sources: Record<string, Listing | undefined>;
}

const text = document.getElementById("tine-export")?.textContent;
export const exported = text ? (JSON.parse(text) as Export) : null;
export const isExported = exported !== null;

type Find = "matched" | "below";

function holds(name: Value | undefined, search: Query[string]): boolean {
  return String(name).toLowerCase().includes(String(search).toLowerCase());
}

/** For each row, whether its name or one above it matches, or else whether one below it does. */
function findsOf({ rows }: Tree, isMatch: (row: TreeRow) => boolean): (Find | undefined)[] {
  const finds: (Find | undefined)[] = [];
  const path: number[] = [];
  rows.forEach((row, index) => {
    path.length = row.depth;
    if (finds[path.at(-1) ?? -1] === "matched") {
      finds[index] = "matched";
    } else if (isMatch(row)) {
      finds[index] = "matched";
      for (const above of path) finds[above] = "below";
    }
    path.push(index);
  });
  return finds;
}

function visibleRows(tree: Tree, query: Query, isTopDown: boolean): TreeRow[] {
  const [opened, closed] = [query.open, query.close].map((ids) => String(ids ?? "").split(","));
  const title = tree.columns[0]?.title ?? "";
  const isMatch = (row: TreeRow): boolean =>
    !!query.search && (isTopDown ? row.depth > 0 : !row.depth) && holds(row[title], query.search);
  const finds = findsOf(tree, isMatch);
  const rows: TreeRow[] = [];
  let hiddenBelow = Infinity;
  tree.rows.forEach((row, index) => {
    if (row.depth > hiddenBelow) return;
    const has_children = (tree.rows[index + 1]?.depth ?? 0) > row.depth;
    const isRoot = isTopDown && row.depth === 0;
    const startsOpen =
      isRoot || finds[index] === "below" || row.share >= Number(query.expand ?? Infinity);
    const is_open =
      has_children && (startsOpen ? !closed?.includes(row.id) : !!opened?.includes(row.id));
    const isKept = isRoot || !query.search || finds[index];
    hiddenBelow = is_open && isKept ? Infinity : row.depth;
    if (isKept) rows.push({ ...row, has_children, is_open, is_match: isMatch(row) });
  });
  return rows;
}

function pageOf(tree: Tree, query: Query, isTopDown: boolean): Tree {
  const rows = visibleRows(tree, query, isTopDown);
  const index = rows.findIndex((row) => row.id === query.row);
  return { ...tree, rows, offset: 0, row_count: rows.length, row_index: index < 0 ? null : index };
}

function zoomed(flame: Flame, query: Query): Flame {
  const at = Math.max(
    0,
    flame.nodes.findIndex((node) => node.id === query.root),
  );
  const root = flame.nodes[at];
  if (!root) return flame;
  const above: Flame["nodes"] = [];
  for (const node of flame.nodes.slice(0, at)) above[node.depth] = node;
  const end = flame.nodes.findIndex((node, index) => index > at && node.depth <= root.depth);
  const below = flame.nodes.slice(at, end < 0 ? undefined : end);
  const nodes = [...above.slice(0, root.depth), ...below].map((node) => ({
    ...node,
    start: node.start - root.start,
    is_match: !!query.search && holds(node.name, query.search),
  }));
  return { ...flame, nodes, root: root.id };
}

export function answerFromExport(route: string, query: Query): unknown {
  const data = exported as Export;
  const part = route.split("/")[3];
  switch (part) {
    case undefined:
      return data.result;
    case "summary":
    case "symbols":
      return data[part];
    case "bottom-up":
    case "top-down":
      return pageOf(data[part], query, part === "top-down");
    case "flame":
      return zoomed(data[query.invert ? "flame-inverted" : "flame"], query);
  }
  const source = data.sources[String(query.function)];
  if (part === "source" && Object.hasOwn(data.sources, String(query.function))) return source;
  throw new Failure(
    "this file holds the source of the hottest functions only",
    "for the rest, open the result with `tine gui`",
  );
}

/** As tine writes CSV: text that a spreadsheet would run gets an apostrophe first. */
function csvField(value: Value | undefined): string {
  if (typeof value !== "string") return String(value ?? "");
  const inert = /^[=+\-@]/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export function csvFromExport(route: string, query: Query): string {
  const { columns, rows } = answerFromExport(route, query) as Sheet;
  const body = rows.map((row) =>
    columns.map(({ title }, index) =>
      index === 0 && row.depth ? " ".repeat(Number(row.depth)) + String(row[title]) : row[title],
    ),
  );
  const lines = [columns.map(({ title }) => title), ...body];
  return lines.map((line) => `${line.map(csvField).join(",")}\n`).join("");
}
