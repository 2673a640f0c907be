import type { ReactElement } from "react";

import { FlameGraph } from "../flame/flame_graph";
import { go, usePlace } from "../state/place";
import { Search, Spacer, Toggle } from "../widgets/controls";
import { contextKeys, Grouping, Metric } from "./choosers";
import type { ViewProps } from "./view";

export function Invert(): ReactElement {
  return (
    <Toggle
      label="Invert"
      title="Start from the functions where time is spent, with their callers below"
      isOn={usePlace().has("invert")}
      onChange={(invert) => go({ invert, root: null })}
    />
  );
}

export function FlameView({ result }: ViewProps): ReactElement {
  const place = usePlace();
  return (
    <>
      <div className="toolbar">
        <Grouping keys={contextKeys(result)} />
        <Metric result={result} />
        <Spacer />
        <Invert />
        <Search />
      </div>
      <FlameGraph
        result={result.name}
        metric={place.get("metric")}
        groupBy={place.get("group-by")}
      />
    </>
  );
}
