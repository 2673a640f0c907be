import { type ReactElement, useEffect, useInsertionEffect } from "react";

import { exported } from "../api/exported";
import type { Project } from "../api/types";
import { useAnswer, waiting } from "../api/use_answer";
import { ProjectPage } from "../project/project_page";
import { adjust, usePlace } from "../state/place";
import { useStore } from "../state/store";
import { useTheme } from "../state/theme";
import { Menu } from "../widgets/menu";
import { Failed } from "../widgets/states";
import { Toast } from "../widgets/toast";
import { ResultPage } from "./result_page";
import { SafetyNet } from "./safety_net";
import { Shortcuts } from "./shortcuts";
import { TopBar } from "./top_bar";

const PROJECT_POLL_MS = 2000;

function Activity(): ReactElement {
  return <div className="activity" data-waiting={useStore(waiting) > 0} />;
}

export function App(): ReactElement {
  const place = usePlace();
  const [theme] = useTheme();
  const name = exported?.result.name ?? place.get("result");
  const project = useAnswer<Project>(exported ? null : "/project", {}, name ? 0 : PROJECT_POLL_MS);
  const opened = exported?.result.name ?? project.data?.opened;
  const startsAt = !place.has("view") && !place.has("result") && opened;

  // Before any canvas reads its colours.
  useInsertionEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  useEffect(() => {
    document.title = name ? `${name} – tine` : "tine";
    if (startsAt) adjust({ result: startsAt, view: "summary" });
  }, [name, startsAt]);

  return (
    <>
      <TopBar result={name} project={project.data} />
      <Activity />
      <main>
        <SafetyNet address={place.toString()}>
          {name ? (
            <ResultPage key={name} name={name} project={project.data} />
          ) : project.failure ? (
            <Failed failure={project.failure} />
          ) : (
            project.data && !startsAt && <ProjectPage project={project.data} />
          )}
        </SafetyNet>
      </main>
      <Shortcuts hasResult={name !== null} />
      <Menu />
      <Toast />
    </>
  );
}
