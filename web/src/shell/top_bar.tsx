import type { ReactElement } from "react";

import { downloadAddress, resultRoute } from "../api/client";
import { isExported } from "../api/exported";
import type { Project } from "../api/types";
import { resultOption } from "../format";
import { projectPlace, resultPlace, usePlace, viewPlace, visit } from "../state/place";
import { useTheme } from "../state/theme";
import { viewOf, VIEWS } from "../views/views";
import { Button, Link, Select, Spacer } from "../widgets/controls";
import { Icon, LOGO } from "../widgets/icon";
import { showShortcuts } from "./shortcuts";

export function TopBar(props: { result: string | null; project?: Project }): ReactElement {
  const { result, project } = props;
  const view = viewOf(usePlace());
  const [theme, setTheme] = useTheme();
  const other = theme === "dark" ? "light" : "dark";
  const brand = (
    <>
      <img src={LOGO} alt="" />
      tine
    </>
  );
  return (
    <header className="top-bar">
      {isExported ? (
        <span className="brand">{brand}</span>
      ) : (
        <Link
          to={projectPlace()}
          className="brand"
          title="The project: results, and a new analysis"
        >
          {brand}
        </Link>
      )}
      <span className="slash" />
      {result === null ? (
        <span className="text muted">{project && `${project.host}:${project.folder}`}</span>
      ) : (
        <>
          {isExported ? (
            <strong className="exported-name">{result}</strong>
          ) : (
            <Select
              label="Result"
              hidesLabel
              value={result}
              options={(project?.results ?? []).map(resultOption)}
              onChange={(name) => visit(resultPlace(name, view.name))}
            />
          )}
          <nav aria-label="Views">
            {VIEWS.map((each) => (
              <Link key={each.name} to={viewPlace(each.name)} isCurrent={each === view}>
                {each.title}
              </Link>
            ))}
          </nav>
        </>
      )}
      <Spacer />
      {result !== null && !isExported && (
        <>
          <Link to={projectPlace()} className="button quiet square" title="New analysis">
            <Icon name="plus" />
          </Link>
          <a
            className="button quiet square"
            title="Export the whole run as one HTML file"
            href={downloadAddress(resultRoute(result, "export.html"))}
            download={`${result}.html`}
          >
            <Icon name="download" />
          </a>
        </>
      )}
      <Button
        icon={other === "dark" ? "moon" : "sun"}
        title={`Use the ${other} theme`}
        onClick={() => setTheme(other)}
      />
      <Button icon="keys" title="Keys" onClick={showShortcuts} />
    </header>
  );
}
