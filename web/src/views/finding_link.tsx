// A finding ends with the report that shows its evidence. This leads to the same rows in the page.
import type { ReactElement } from "react";

import { isExported } from "../api/exported";
import { type Change, changed, MODES, resultPlace } from "../state/place";
import { Link } from "../widgets/controls";
import { AS_LOOPS } from "./loops";

interface Destination {
  view: string;
  label: string;
  change?: Change;
}

const BOTTOM_UP = { view: "bottom-up", label: "Show in Bottom-up" };
const BY_REPORT = new Map<string | undefined, Destination>([
  ["hotspots", BOTTOM_UP],
  ["callstacks", BOTTOM_UP],
  ["memory", BOTTOM_UP],
  ["waits", { ...BOTTOM_UP, change: { "group-by": "sync-obj" } }],
  ["affinity", { ...BOTTOM_UP, change: { "group-by": "thread", "per-cpu": true } }],
  ["timeline", { view: "bottom-up", label: "Show the threads", change: { "group-by": "thread" } }],
  ["top-down", { view: "top-down", label: "Show in Top-down" }],
  ["vectorization", { ...BOTTOM_UP, change: AS_LOOPS }],
  ["symbols", { view: "symbols", label: "Show in Symbols" }],
]);
const OPTIONS = ["filter", "time-filter", "group-by", ...MODES];

/** As tine quotes them for a shell. */
function wordsOf(command: string): string[] {
  const words = command.match(/(?:'[^']*'|\\'|[^ '])+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|\\(')/g, "$1$2"));
}

export function FindingLink(props: { result: string; command: string }): ReactElement | null {
  const [, verb, report, ...options] = wordsOf(props.command);
  const to = verb === "report" && BY_REPORT.get(report);
  if (!to || (isExported && to.view !== "symbols")) return null;
  // A finding is of the whole run, so the present filters stay behind.
  let place = resultPlace(props.result, to.view, to.change);
  for (let at = 0; at < options.length; at += 2) {
    const [name, value] = [options[at]?.slice(1) ?? "", options[at + 1]];
    if (name === "r") continue;
    if (!OPTIONS.includes(name) || !value) return null;
    place.append(name, value);
    if (value.startsWith("sync-obj=")) place = changed({ metric: "Wait Time" }, place);
  }
  return (
    <p>
      <Link to={place}>{to.label}</Link>
    </p>
  );
}
