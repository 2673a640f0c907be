// Where the user is: the state of the view, kept in the fragment of the address.
import type { Query } from "../api/types";
import { Store, useStore } from "./store";

/** New values by name. Null, false and empty text remove one. */
export type Change = Readonly<Record<string, string | boolean | readonly string[] | null>>;

export const MODES = ["call-stack-mode", "inline-mode", "loop-mode"] as const;
/** These outlast a change of view. Each view keeps the other names to itself. */
const SHARED = ["result", "view", "filter", "time-filter", ...MODES].concat([
  "metric",
  "function",
  "before",
  "lanes",
  "window",
]);
// Browsers limit how often history may be rewritten, and a held arrow key would pass that limit.
const REWRITE_DELAY_MS = 120;

const fromAddress = (): URLSearchParams =>
  new URLSearchParams(
    [...new URLSearchParams(location.hash.slice(1))].filter(([, value]) => value),
  );
const current = new Store(fromAddress());
const leftBehind = new Map<string, [string, string][]>();
let rewriteTimer: number | undefined;

addEventListener("popstate", () => {
  clearTimeout(rewriteTimer);
  current.set(fromAddress());
});

export const usePlace = (): URLSearchParams => useStore(current);
export const addressOf = (place: URLSearchParams): string => `#${place.toString()}`;
const viewKey = (place: URLSearchParams, view = place.get("view")): string =>
  `${view}/${place.get("result")}`;

export function changed(change: Change, from = current.get()): URLSearchParams {
  const place = new URLSearchParams(from);
  for (const [name, value] of Object.entries(change)) {
    if (value && typeof value !== "object") {
      place.set(name, String(value));
      continue;
    }
    place.delete(name);
    for (const each of value || []) place.append(name, each);
  }
  return place;
}

function rewrite(): void {
  clearTimeout(rewriteTimer);
  history.replaceState(null, "", addressOf(current.get()));
}

/** Makes a step that Back undoes. */
export function visit(place: URLSearchParams): void {
  const from = current.get();
  if (addressOf(place) === addressOf(from)) return;
  leftBehind.set(
    viewKey(from),
    [...from].filter(([name]) => !SHARED.includes(name)),
  );
  rewrite();
  history.pushState(null, "", addressOf(place));
  current.set(place);
}

export const go = (change: Change): void => visit(changed(change));

/** For what is too slight to be a step of its own, such as moving the selection. */
export function adjust(change: Change): void {
  current.set(changed(change));
  clearTimeout(rewriteTimer);
  rewriteTimer = window.setTimeout(rewrite, REWRITE_DELAY_MS);
}

/** Another view of the same samples: as the user left it, or else as `change` says. */
export function viewPlace(view: string, change?: Change): URLSearchParams {
  const from = current.get();
  if (view === from.get("view") && !change) return from;
  const shared = [...from].filter(([name]) => SHARED.includes(name));
  const own = change ? [] : (leftBehind.get(viewKey(from, view)) ?? []);
  return changed({ ...change, view }, new URLSearchParams([...shared, ...own]));
}

export const resultPlace = (
  result: string,
  view = "summary",
  change: Change = {},
): URLSearchParams => changed({ result, view, ...change }, new URLSearchParams());

export const projectPlace = (): URLSearchParams => new URLSearchParams({ view: "project" });

export function pick(place: URLSearchParams, ...names: readonly string[]): Query {
  return Object.fromEntries(names.map((name) => [name, place.get(name)]));
}

/** The parameters that say which samples count, and how their stacks are shown. */
export function selectionOf(place: URLSearchParams): Query {
  return { filter: place.getAll("filter"), ...pick(place, "time-filter", ...MODES) };
}

export function isFiltered(place: URLSearchParams): boolean {
  return place.has("filter") || place.has("time-filter");
}

export function addFilter(filter: string): void {
  go({ filter: [...new Set([...current.get().getAll("filter"), filter])] });
}

export function removeFilter(filter: string): void {
  go({
    filter: current
      .get()
      .getAll("filter")
      .filter((each) => each !== filter),
  });
}

export const clearFilters = (): void => go({ filter: null, "time-filter": null });
