// Hands a line to an editor on the user's own machine, through the editor's kind of address.
import type { ReactElement } from "react";

import { usePreference } from "../state/preferences";
import { Button } from "../widgets/controls";
import { Icon } from "../widgets/icon";
import { openMenu } from "../widgets/menu";
import { copy } from "../widgets/toast";

type Address = (path: string, line: number) => string;

const vscode: Address = (path, line) => `vscode://file${path}:${line}`;
const EDITORS: Record<string, Address> = {
  "VS Code": vscode,
  VSCodium: (path, line) => `vscodium://file${path}:${line}`,
  Zed: (path, line) => `zed://file${path}:${line}`,
  "Sublime Text": (path, line) => `subl://open?url=file://${path}&line=${line}`,
  CLion: (path, line) => `clion://open?file=${path}&line=${line}`,
};

export function OpenInEditor({ path, line }: { path: string; line: number }): ReactElement {
  const [editor, setEditor] = usePreference("editor", "VS Code");
  const encoded = path.split("/").map(encodeURIComponent).join("/");
  const actions = [
    ...Object.keys(EDITORS).map((label) => ({
      label,
      isChecked: label === editor,
      run: () => setEditor(label),
    })),
    {
      label: "Copy the path and line",
      icon: "copy" as const,
      run: () => copy("the path", `${path}:${line}`),
    },
  ];
  return (
    <span className="joined">
      <a
        className="button quiet"
        href={(EDITORS[editor] ?? vscode)(encoded, line)}
        title={`${path}:${line}`}
      >
        <Icon name="external" />
        Open in {editor}
      </a>
      <Button
        icon="down"
        title="Choose the editor"
        aria-haspopup
        onClick={({ currentTarget }) => openMenu(currentTarget, actions)}
      />
    </span>
  );
}
