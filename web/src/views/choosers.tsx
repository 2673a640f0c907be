// Controls that several views put in their toolbars.
import type { ReactElement } from "react";

import { isExported } from "../api/exported";
import type { Key, Result } from "../api/types";
import { labelOf } from "../format";
import { type Change, go, usePlace } from "../state/place";
import { Button, Select, Toggle } from "../widgets/controls";
import { openMenu } from "../widgets/menu";

/** Ids of rows and titles of columns mean nothing under another grouping. */
const REGROUPED: Change = {
  row: null,
  open: null,
  close: null,
  root: null,
  "sort-asc": null,
  "sort-desc": null,
};

/** Any chain of keys. With no `usual` one, the chain may be empty. */
export function Grouping({ keys, usual }: { keys: Key[]; usual?: string }): ReactElement | null {
  const chain = (usePlace().get("group-by") ?? usual)?.split(",") ?? [];
  if (isExported) return null;
  const choose = (next: string[]): void =>
    go({ ...REGROUPED, "group-by": next.join(",") === usual ? null : next.join(",") });
  const unused = keys.filter(({ name }) => !chain.includes(name));
  const canRemove = chain.length > (usual ? 1 : 0);

  // Who ran is the outer question, so such a key goes before those of code.
  const levelOf = (name: string): string | undefined =>
    keys.find((key) => key.name === name)?.level;
  function add({ name, level }: Key): void {
    const firstOfCode = chain.findIndex((each) => levelOf(each) === "code");
    const at = level === "context" && firstOfCode >= 0 ? firstOfCode : chain.length;
    choose([...chain.slice(0, at), name, ...chain.slice(at)]);
  }

  return (
    <div className="grouping" role="group" aria-label="Grouping">
      <span className="muted">Group by</span>
      {chain.map((name, at) => (
        <Select
          key={at}
          label={`Level ${at + 1}`}
          hidesLabel
          value={name}
          options={[
            ...keys
              .filter((key) => key.name === name || unused.includes(key))
              .map((key) => [key.name, key.title] as const),
            ...(canRemove ? [["", "(Remove this level)"] as const] : []),
          ]}
          onChange={(key) => choose(chain.flatMap((each) => (each === name ? key || [] : each)))}
        />
      ))}
      <Button
        icon="plus"
        title="Add a level"
        aria-haspopup
        onClick={({ currentTarget }) =>
          openMenu(
            currentTarget,
            unused.map((key) => ({ label: key.title, run: () => add(key) })),
          )
        }
      />
    </div>
  );
}

/** Keys whose columns have one title are told apart by their names. */
export function keysOf(result: Result, offersWaits = result.has_waits): Key[] {
  const isShared = ({ title }: Key): boolean =>
    result.keys.filter((key) => key.title === title).length > 1;
  return result.keys
    .filter(({ name }) => offersWaits || !/^(sync-obj|wait-)/.test(name))
    .filter(({ name }) => result.track_lanes > 0 || !/^(task|frame)/.test(name))
    .map((key) => (isShared(key) ? { ...key, title: labelOf(key.name) } : key));
}

export const contextKeys = (result: Result): Key[] =>
  keysOf(result).filter(({ level }) => level === "context");

/** `inUse` is the server's choice, which for a grouping by a wait's object is not the first. */
export function Metric({ result, inUse }: { result: Result; inUse?: string }): ReactElement | null {
  const first = result.metrics[0]?.title ?? "";
  const chosen = usePlace().get("metric") ?? inUse ?? first;
  if (isExported || result.metrics.length < 2) return null;
  return (
    <Select
      label="Metric"
      isSet={chosen !== first}
      value={chosen}
      options={result.metrics.map(({ title }) => [title, title])}
      onChange={(metric) => go({ metric, "sort-asc": null, "sort-desc": null })}
    />
  );
}

export function ByCpu(): ReactElement | null {
  const isOn = usePlace().has("per-cpu");
  if (isExported) return null;
  return (
    <Toggle
      label="By CPU"
      title="Add a column for each CPU"
      isOn={isOn}
      onChange={(perCpu) => go({ "per-cpu": perCpu, "sort-asc": null, "sort-desc": null })}
    />
  );
}

export function ShowAs(): ReactElement | null {
  const chosen = usePlace().get("show-as") ?? "";
  if (isExported) return null;
  return (
    <Select
      label="Show"
      value={chosen}
      options={[
        ["", "Default"],
        ["values", "Values"],
        ["percent", "Percent"],
        ["samples", "Samples"],
      ]}
      onChange={(value) => go({ "show-as": value, "sort-asc": null, "sort-desc": null })}
    />
  );
}

export const metricUnit = (result: Result, title: string): string | null =>
  result.metrics.find((metric) => metric.title === title)?.unit ?? null;
