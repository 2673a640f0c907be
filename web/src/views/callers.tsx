// Every function, beside the callers and the callees of the chosen one.
import type { ReactElement } from "react";

import { resultRoute } from "../api/client";
import type { Column, Tree } from "../api/types";
import { plural } from "../format";
import { CopyCsv } from "../grid/columns";
import { TreeGrid } from "../grid/tree_grid";
import { useTree } from "../grid/use_tree";
import { go, pick, usePlace } from "../state/place";
import { Search, Spacer } from "../widgets/controls";
import { Split } from "../widgets/split";
import { StatusLine } from "../widgets/states";
import { Metric, ShowAs } from "./choosers";
import type { ViewProps } from "./view";

/** Three grids share the room, so each shows only the name, the metric and the module. */
function essentials(tree: Tree | undefined): Column[] {
  const wanted = ["", ":Total", ":Self"].map((suffix) => `${tree?.metric}${suffix}`);
  return (tree?.columns ?? []).filter(
    ({ title }, index) => index === 0 || wanted.includes(title) || title === "Module",
  );
}

function Neighbours(props: {
  result: string;
  side: "callers" | "callees";
  title: string;
  of: string | null;
}): ReactElement {
  const { side, title } = props;
  const tree = useTree(
    props.of ? resultRoute(props.result, side) : null,
    { ...pick(usePlace(), "show-as"), function: props.of },
    { prefix: `${side}-` },
  );
  return (
    <>
      <div className="pane-title">
        <h2>{title}</h2>
        <Spacer />
        <CopyCsv onCopy={tree.copyCsv} />
      </div>
      <TreeGrid
        label={title}
        tree={tree}
        columns={essentials(tree.answer.data)}
        firstAction={({ function: id }) =>
          id
            ? [{ label: "Choose this function", icon: "check", run: () => go({ function: id }) }]
            : []
        }
      />
    </>
  );
}

export function CallersView({ result }: ViewProps): ReactElement {
  const place = usePlace();
  const list = useTree(
    resultRoute(result.name, "bottom-up"),
    { ...pick(place, "search", "show-as"), total: true },
    { selects: "function" },
  );
  const { data } = list.answer;
  const chosen = place.get("function") ?? list.selected?.function ?? null;
  return (
    <>
      <div className="toolbar">
        <Search />
        <Metric result={result} />
        <ShowAs />
        <CopyCsv onCopy={list.copyCsv} />
      </div>
      <Split name="callers and callees" size="50%">
        <>
          <TreeGrid label="Functions" tree={list} columns={essentials(data)} isFlat />
          <StatusLine notices={data?.notices}>
            {data && plural(data.row_count, "function")}
          </StatusLine>
        </>
        <Split name="callees" isStacked size="50%">
          <Neighbours result={result.name} side="callers" title="Callers" of={chosen} />
          <Neighbours result={result.name} side="callees" title="Callees" of={chosen} />
        </Split>
      </Split>
    </>
  );
}
