// The summary report. Its outline is drawn as it comes, so an analysis adds a section without
// any code here.
import type { ReactElement } from "react";

import { resultRoute } from "../api/client";
import type { Finding, OutlineItem, Summary } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { analysisTitle, bytes, formatValue, when } from "../format";
import { isFiltered, selectionOf, usePlace, viewPlace } from "../state/place";
import { Card } from "../widgets/card";
import { Command, Link } from "../widgets/controls";
import { Icon } from "../widgets/icon";
import { Failed, Note, Prose } from "../widgets/states";
import { FindingLink } from "./finding_link";
import { FrameHistogram } from "./frame_histogram";
import { Histogram } from "./histogram";
import { Loops } from "./loops";
import { Pipelines } from "./pipeline";
import { SummaryTable } from "./summary_table";
import type { ViewProps } from "./view";

const TOP_ROWS = 8;
const WHOLE_RUN = "of the whole run";
/** The items that no filter changes. */
const UNFILTERED = ["elapsed_time", "paused_time", "thread_count"];
const [HOTSPOTS, HISTOGRAM] = ["top_hotspots", "utilization_histogram"];
/** The first of each list that the result has gets a tile. */
const HEADLINES = [
  ["elapsed_time"],
  ["cpu_time"],
  ["wait_time"],
  ["allocation_size"],
  ["live_at_peak"],
  ["leaked"],
  ["dram_gb_per_second"],
  ["effective_cpu_utilization_percent", "cpu_utilization_percent"],
  ["vector_percent"],
  ["cpi"],
  ["thread_count"],
  ["samples"],
];

function valueText({ id, value, unit }: OutlineItem): string {
  if (value === null) return "n/a";
  return id === "result_bytes" ? bytes(Number(value)) : formatValue(value, unit);
}

function Findings({ result, findings }: { result: string; findings: Finding[] }): ReactElement {
  return (
    <Card
      title="Findings"
      aside={isFiltered(usePlace()) && <span className="muted">{WHOLE_RUN}</span>}
    >
      {!findings.length && (
        <div className="finding fine">
          <Icon name="check" />
          <p>Nothing stands out in this run, or in the quality of its data.</p>
        </div>
      )}
      {findings.map(({ text, remedy, command }, index) => (
        <div key={index} className="finding">
          <Icon name="flag" />
          <div>
            <p>
              <Prose text={text} />
            </p>
            {remedy && (
              <p className="muted">
                <Prose text={remedy} />
              </p>
            )}
            {command && <Command text={command} />}
            {command && <FindingLink result={result} command={command} />}
          </div>
        </div>
      ))}
    </Card>
  );
}

function Facts({ items }: { items: OutlineItem[] }): ReactElement {
  return (
    <dl className="facts">
      {items.map((item, index) => (
        <div key={index} className={`level-${Math.min(3, item.level)}`}>
          <dt>{item.title}</dt>
          <dd>
            {(item.value !== null || item.id) && valueText(item)}
            {item.remark && <small>{item.remark}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Each item of level 0, with the values that follow it. A table stands alone. */
function sectionsOf(outline: OutlineItem[]): [OutlineItem, OutlineItem[]][] {
  const sections: [OutlineItem, OutlineItem[]][] = [];
  for (const item of outline) {
    if (item.level === 0 && !item.table) sections.push([item, item.value === null ? [] : [item]]);
    else if (!item.table) sections.at(-1)?.[1].push(item);
  }
  return sections;
}

export function SummaryView({ result }: ViewProps): ReactElement {
  const place = usePlace();
  const query = { ...selectionOf(place), limit: TOP_ROWS };
  const { data, failure } = useAnswer<Summary>(resultRoute(result.name, "summary"), query);
  if (failure) return <Failed failure={failure} />;
  if (!data) return <div className="fill" />;

  const outline = data.outline
    .filter(({ id, is_minor }) => !is_minor || id === HISTOGRAM)
    .map((item) =>
      isFiltered(place) && UNFILTERED.includes(item.id ?? "")
        ? { ...item, remark: WHOLE_RUN }
        : item,
    );
  const tables = [...outline].sort((a, b) => Number(b.id === HOTSPOTS) - Number(a.id === HOTSPOTS));
  const tiles = HEADLINES.flatMap((ids) =>
    ids
      .flatMap((id) => outline.filter((item) => item.id === id && item.value !== null))
      .slice(0, 1),
  );
  return (
    <div className="page" tabIndex={-1} data-main>
      <div className="page-title">
        <h1 className="text">{result.target || result.name}</h1>
        <span className="muted">
          {[analysisTitle(result.analysis ?? ""), when(result.started)].filter(Boolean).join(" · ")}
        </span>
      </div>
      {data.notices?.map((notice) => (
        <Note key={notice}>
          <span>
            <Prose text={notice} />
          </span>
        </Note>
      ))}
      <div className="tiles">
        {tiles.map((item) => (
          <div key={item.id} className="tile" role="group" aria-label={item.title}>
            <span className="muted">{item.title}</span>
            <strong>{valueText(item)}</strong>
            <small className="text">{item.remark}</small>
          </div>
        ))}
      </div>
      <Pipelines sections={sectionsOf(outline)} />
      <div className="columns">
        <div>
          {data.findings.length > 0 && <Findings result={result.name} findings={data.findings} />}
          {tables.map(({ id, title, table }) => {
            if (!table?.rows.length) return null;
            const more = id === HOTSPOTS && <Link to={viewPlace("bottom-up")}>All functions</Link>;
            return (
              <Card key={title} title={title} aside={more}>
                {id === HISTOGRAM ? (
                  <Histogram table={table} />
                ) : id === "top_loops" ? (
                  <Loops title={title} table={table} />
                ) : id === "frame_histogram" ? (
                  <FrameHistogram table={table} />
                ) : (
                  <SummaryTable title={title} table={table} />
                )}
              </Card>
            );
          })}
          {!data.findings.length && <Findings result={result.name} findings={[]} />}
        </div>
        <div>
          {sectionsOf(outline).map(([{ id, title }, items]) => (
            <Card key={title} title={id === "elapsed_time" ? "Times" : title}>
              <Facts items={items} />
            </Card>
          ))}
        </div>
      </div>
    </div>
  );
}
