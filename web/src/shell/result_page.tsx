import type { ReactElement } from "react";

import { resultRoute } from "../api/client";
import { exported, isExported } from "../api/exported";
import type { Project, Result } from "../api/types";
import { refresh, useAnswer } from "../api/use_answer";
import { LiveControls } from "../project/live";
import { projectPlace, usePlace } from "../state/place";
import { usePreference } from "../state/preferences";
import { Timeline, timelineSize } from "../timeline/timeline";
import { viewOf } from "../views/views";
import { Button, Link, Spacer } from "../widgets/controls";
import { Split } from "../widgets/split";
import { Failed, Note } from "../widgets/states";
import { FilterBar } from "./filter_bar";

const CAVEATS: Partial<Record<Result["state"], string>> = {
  live: "This result is still being collected. The views show what had been written when they loaded.",
  unfinished: "The collector ended early. The views show what it had written by then.",
  damaged: "Part of this result is damaged. The views show the rest.",
};

function Caveat({ result }: { result: Result }): ReactElement | null {
  const caveat = CAVEATS[result.state];
  if (!caveat) return null;
  return (
    <Note isWarning>
      {caveat}
      <Spacer />
      {result.state === "live" && !isExported && (
        <>
          <Button look="plain" icon="refresh" onClick={refresh}>
            Refresh
          </Button>
          <LiveControls result={result.name} />
        </>
      )}
    </Note>
  );
}

export function ResultPage({ name, project }: { name: string; project?: Project }): ReactElement {
  const { data: result, failure } = useAnswer<Result>(resultRoute(name));
  const { draw: View, title } = viewOf(usePlace());
  const [isFolded, setFolded] = usePreference("timeline-folded", false);
  if (failure)
    return (
      <Failed failure={failure}>
        <Link to={projectPlace()} className="button plain">
          Choose another result
        </Link>
      </Failed>
    );
  if (!result) return <div className="empty muted">Opening {name}…</div>;

  return (
    <>
      <Caveat result={result} />
      {exported?.selection && (
        <Note>
          Exported with <code>{exported.selection}</code>
        </Note>
      )}
      <Split
        name="timeline"
        isStacked
        size={timelineSize(result)}
        isFolded={isFolded || !result.duration}
      >
        <section className="view" aria-label={title}>
          <View result={result} project={project} />
        </section>
        {!isExported && <Timeline result={result} isFolded={isFolded} onFold={setFolded} />}
      </Split>
      {!isExported && <FilterBar result={result} />}
    </>
  );
}
