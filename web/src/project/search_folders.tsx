// The folders where the server looks for binaries, debug files and sources.
import { type ReactElement, useEffect, useState } from "react";

import { post } from "../api/client";
import type { SearchDirs } from "../api/types";
import { refresh } from "../api/use_answer";
import { Button } from "../widgets/controls";
import { tellFailure } from "../widgets/toast";

type List = keyof SearchDirs;

const TITLES: Record<List, string> = {
  search_dirs: "Binaries and debug files",
  source_search_dirs: "Sources",
};

const replace = (list: List, folders: string[]): Promise<void> =>
  post("/search-dirs", { [list]: folders }).then(refresh);

const commits = new Set<() => Promise<void>>();

/** A folder that is typed counts for a job, even if its button was not pressed. */
export async function addTypedFolders(): Promise<void> {
  for (const commit of [...commits]) await commit();
}

export function AddFolder(props: {
  dirs: SearchDirs;
  list: List;
  suggestion?: string;
}): ReactElement {
  const { dirs, list } = props;
  const [text, setText] = useState(props.suggestion ?? "");
  const commit = async (): Promise<void> => {
    if (!text.trim()) return;
    await replace(list, [...new Set([...dirs[list], text.trim()])]);
    setText("");
  };
  const add = (): void => void commit().catch(tellFailure);
  useEffect(() => {
    commits.add(commit);
    return () => void commits.delete(commit);
  });
  return (
    <div className="buttons" role="group" aria-label={TITLES[list]}>
      <input
        className="grow"
        aria-label="Folder"
        placeholder="A folder on the machine where tine runs"
        spellCheck={false}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter") return;
          event.preventDefault();
          add();
        }}
      />
      <Button look="plain" disabled={!text.trim()} onClick={add}>
        Add folder
      </Button>
    </div>
  );
}

export function SearchFolders({ dirs }: { dirs: SearchDirs }): ReactElement {
  return (
    <>
      {(Object.keys(TITLES) as List[]).map((list) => (
        <div key={list} className="field">
          <span className="label">{TITLES[list]}</span>
          {dirs[list].map((folder) => (
            <span key={folder} className="chip">
              <span className="text">{folder}</span>
              <Button
                icon="close"
                title={`Remove ${folder}`}
                onClick={() =>
                  void replace(
                    list,
                    dirs[list].filter((each) => each !== folder),
                  ).catch(tellFailure)
                }
              />
            </span>
          ))}
          <AddFolder dirs={dirs} list={list} />
        </div>
      ))}
    </>
  );
}
