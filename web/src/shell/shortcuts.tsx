// The keys that work everywhere, and the list of all keys.
import { Fragment, type ReactElement } from "react";

import { isExported } from "../api/exported";
import { projectPlace, viewPlace, visit } from "../state/place";
import { VIEWS } from "../views/views";
import { Button } from "../widgets/controls";
import { useKeys } from "../widgets/use_keys";

const KEYS: Record<string, [keys: string, effect: string][]> = {
  Anywhere: [
    [`1 … ${VIEWS.length}`, "Choose a view"],
    ["0", "Go to the project"],
    ["/", "Search"],
    ["g", "Go to the view's grid or graph"],
    ["t", "Go to the timeline"],
    ["?", "Show this list"],
  ],
  Grids: [
    ["↑ ↓ PgUp PgDn Home End", "Move"],
    ["→ ←", "Open, close"],
    ["Enter", "Show the source"],
    ["m", "Open the row's menu"],
    ["Ctrl+C", "Copy all rows as CSV"],
  ],
  "Flame graph": [
    ["↑ ↓ → ←", "Move"],
    ["Enter Esc", "Zoom in, and all the way out"],
    ["m", "Open the frame's menu"],
  ],
  Source: [["n N", "Next and previous hottest line"]],
  Timeline: [
    ["← →", "Make a range, or move it"],
    ["Shift+← Shift+→", "Move the range's end"],
    ["Enter Esc", "Zoom to the range; drop it"],
    ["+ − Ctrl+wheel", "Zoom"],
  ],
};

const dialog = (): HTMLDialogElement | null => document.querySelector("dialog.shortcuts");
export const showShortcuts = (): void => dialog()?.showModal();

const focus = (selector: string) => (): void =>
  document.querySelector<HTMLElement>(selector)?.focus();

export function Shortcuts({ hasResult }: { hasResult: boolean }): ReactElement {
  const views = (hasResult ? VIEWS : []).map(
    ({ name }, index) => [index + 1, (): void => visit(viewPlace(name))] as const,
  );
  useKeys({
    ...Object.fromEntries(views),
    0: isExported ? undefined : () => visit(projectPlace()),
    "/": focus("[type=search]"),
    g: focus("[data-main]"),
    t: focus(".overview"),
    "?": showShortcuts,
  });

  return (
    <dialog className="shortcuts" aria-label="Keys">
      <div className="card-title">
        <h2>Keys</h2>
        <Button icon="close" title="Close" onClick={() => dialog()?.close()} />
      </div>
      <div className="groups">
        {Object.entries(KEYS).map(([group, rows]) => (
          <section key={group}>
            <h3>{group}</h3>
            <dl>
              {rows.map(([keys, effect]) => (
                <Fragment key={effect}>
                  <dt>{effect}</dt>
                  <dd>
                    {keys.split(" ").map((key) => (key === "…" ? key : <kbd key={key}>{key}</kbd>))}
                  </dd>
                </Fragment>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </dialog>
  );
}
