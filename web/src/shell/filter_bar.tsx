// Chooses the samples that every view counts, and how their stacks are shown.
import { type ReactElement, useMemo } from "react";

import type { Result } from "../api/types";
import { addFilter, clearFilters, go, isFiltered, removeFilter, usePlace } from "../state/place";
import { rangeOf, rangeText } from "../timeline/range";
import { Button, type Options, Select, Spacer, Toggle } from "../widgets/controls";

const MODES: [name: string, label: string, options: Options][] = [
  [
    "call-stack-mode",
    "Stacks",
    [
      ["", "All frames"],
      ["user-plus-one", "User code and one more"],
      ["user-only", "User code only"],
    ],
  ],
  [
    "inline-mode",
    "Inlined",
    [
      ["", "Shown"],
      ["off", "Hidden"],
    ],
  ],
  [
    "loop-mode",
    "Loops",
    [
      ["", "Hidden"],
      ["loop-and-function", "With functions"],
      ["loop-only", "Alone"],
    ],
  ],
];

const CRITICAL = "critical-path=yes";

function Chip({ text, onRemove }: { text: string; onRemove: () => void }): ReactElement {
  return (
    <span className="chip" title={text}>
      <span className="text">{text}</span>
      <Button icon="close" title={`Remove ${text}`} onClick={onRemove} />
    </span>
  );
}

export function FilterBar({ result }: { result: Result }): ReactElement {
  const place = usePlace();
  const filters = place.getAll("filter");
  const range = rangeOf(place, "time-filter", result.duration ?? 0);
  const lists = useMemo(
    () =>
      Object.entries({
        Process: result.processes,
        Thread: result.threads,
        Module: result.modules,
      }).map(([label, choices]): [string, Options] => [
        label,
        [["", "All"], ...choices.map(({ filter, name }) => [filter, name] as const)],
      ]),
    [result],
  );
  const hasPath = result.has_waits;
  const chosen = lists.map(([, options]) =>
    filters.find((filter) => options.some(([each]) => each === filter)),
  );
  return (
    <div className="toolbar filter-bar" role="group" aria-label="Filters">
      {lists.map(([label, options], index) => (
        <Select
          key={label}
          label={label}
          isSet={chosen[index] !== undefined}
          value={chosen[index] ?? ""}
          options={options}
          onChange={(filter) =>
            go({ filter: filters.filter((each) => each !== chosen[index]).concat(filter || []) })
          }
        />
      ))}
      {hasPath && (
        <Toggle
          label="Critical path"
          title="Keep only the work and the waits that the elapsed time depends on"
          isOn={filters.includes(CRITICAL)}
          onChange={(isOn) => (isOn ? addFilter : removeFilter)(CRITICAL)}
        />
      )}
      {range && <Chip text={rangeText(range)} onRemove={() => go({ "time-filter": null })} />}
      {filters
        .filter((filter) => !chosen.includes(filter) && !(hasPath && filter === CRITICAL))
        .map((filter) => (
          <Chip key={filter} text={filter} onRemove={() => removeFilter(filter)} />
        ))}
      {isFiltered(place) && <Button onClick={clearFilters}>Clear</Button>}
      <Spacer />
      {MODES.map(([name, label, options]) => (
        <Select
          key={name}
          label={label}
          isSet={place.has(name)}
          value={place.get(name) ?? ""}
          options={options}
          onChange={(value) => go({ [name]: value })}
        />
      ))}
    </div>
  );
}
