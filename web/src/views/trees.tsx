// Bottom-up and top-down: a tree grid, with the stacks of its selected row.
import type { ReactElement, ReactNode } from "react";

import { resultRoute } from "../api/client";
import { isExported } from "../api/exported";
import type { Query, Result } from "../api/types";
import { formatValue, plural } from "../format";
import { CopyCsv, useShownColumns } from "../grid/columns";
import { nameOf, TreeGrid } from "../grid/tree_grid";
import { useTree } from "../grid/use_tree";
import { go, pick, usePlace } from "../state/place";
import { usePreference } from "../state/preferences";
import { Button, Search, Select, Spacer } from "../widgets/controls";
import { Split } from "../widgets/split";
import { StatusLine } from "../widgets/states";
import { ByCpu, contextKeys, Grouping, keysOf, Metric, metricUnit, ShowAs } from "./choosers";
import { StackPane } from "./stack_pane";
import type { ViewProps } from "./view";

function TreeView(props: {
  result: Result;
  view: "bottom-up" | "top-down";
  query?: Query;
  /** The view's own controls. */
  children: ReactNode;
}): ReactElement {
  const { result, view } = props;
  const place = usePlace();
  const tree = useTree(resultRoute(result.name, view), {
    ...pick(place, "group-by", "show-as", "per-cpu", "search"),
    ...props.query,
  });
  const { data, query } = tree.answer;
  const [columns, columnChooser] = useShownColumns(tree.head);
  const [showsStacks, setShowsStacks] = usePreference("stack-pane", true);
  const { selected } = tree;
  return (
    <>
      <div className="toolbar">
        {props.children}
        <Metric result={result} inUse={data?.metric} />
        <ShowAs />
        <Spacer />
        <ByCpu />
        <Search />
        {columnChooser}
        <CopyCsv onCopy={tree.copyCsv} />
        {!isExported && (
          <Button
            icon="panel"
            title="Call stacks"
            aria-pressed={showsStacks}
            onClick={() => setShowsStacks(!showsStacks)}
          />
        )}
      </div>
      <Split name="call stacks" size="25%">
        <>
          <TreeGrid label={view} tree={tree} columns={columns} />
          <StatusLine notices={data?.notices}>
            {data && (
              <span>
                {plural(data.row_count, "row")} · {data.metric} in all{" "}
                <strong>{formatValue(data.whole, metricUnit(result, data.metric))}</strong>
              </span>
            )}
          </StatusLine>
        </>
        {showsStacks && !isExported && (
          <StackPane
            result={result.name}
            view={view}
            gridQuery={query}
            row={selected && { ...selected, name: nameOf(selected, columns) }}
          />
        )}
      </Split>
    </>
  );
}

export function BottomUpView({ result }: ViewProps): ReactElement {
  return (
    <TreeView result={result} view="bottom-up">
      <Grouping keys={keysOf(result)} usual="function" />
    </TreeView>
  );
}

const USUALLY_OPEN = "10";

export function TopDownView({ result }: ViewProps): ReactElement {
  const expand = usePlace().get("expand") ?? USUALLY_OPEN;
  return (
    <TreeView result={result} view="top-down" query={{ expand: expand === "none" ? null : expand }}>
      <Grouping keys={contextKeys(result)} />
      <Select
        label="Open"
        value={expand}
        options={[
          ["none", "The top level"],
          [USUALLY_OPEN, "10% and over"],
          ["1", "1% and over"],
          ["0", "Everything"],
        ]}
        onChange={(value) => go({ expand: value, open: null, close: null })}
      />
    </TreeView>
  );
}
