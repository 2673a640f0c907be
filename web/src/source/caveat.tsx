// Says why a function's code is absent or doubtful, and offers the cure.
import type { ReactElement } from "react";

import type { Fields, Listing, Project } from "../api/types";
import { AddFolder } from "../project/search_folders";
import { viewPlace } from "../state/place";
import { Link } from "../widgets/controls";
import { Empty, Note, Prose } from "../widgets/states";

const CAVEATS: Record<string, string | undefined> = {
  changed: "has changed since the run, so its lines may not be those that were measured.",
  newer: "is newer than the binary, so its lines may not be those that were measured.",
  missing: "was not found.",
  unreadable: "may not be read.",
  withheld:
    "is not shown: this result comes from elsewhere, so it may read only folders that you add.",
};

export function Caveat({
  rows,
  project,
}: {
  rows: Fields[];
  project?: Project;
}): ReactElement | null {
  const row = rows.find((each) => CAVEATS[String(each["Source Status"])]);
  if (!row) return null;
  const status = String(row["Source Status"]);
  const path = String(row["Source File Path"] ?? row["Source File"]);
  const folder = status === "withheld" ? path.slice(0, path.lastIndexOf("/") + 1) : "";
  return (
    <Note isWarning>
      <div className="grow">
        <p>
          <code>{path}</code> {CAVEATS[status]}
        </p>
        {project && status !== "changed" && status !== "newer" && (
          <AddFolder key={folder} dirs={project} list="source_search_dirs" suggestion={folder} />
        )}
      </div>
    </Note>
  );
}

export function Unavailable({ what, listing }: { what: string; listing: Listing }): ReactElement {
  const { cause, remedy } = listing.unavailable ?? {};
  return (
    <Empty title={`There is no ${what}`}>
      {[cause, remedy].map(
        (text) =>
          text && (
            <p key={text}>
              <Prose text={`${text}.`} />
            </p>
          ),
      )}
      <Link to={viewPlace("symbols")} className="button plain">
        Symbols
      </Link>
    </Empty>
  );
}
