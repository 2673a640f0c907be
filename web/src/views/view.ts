import type { Project, Result } from "../api/types";

export interface ViewProps {
  result: Result;
  /** Undefined in an exported file. */
  project: Project | undefined;
}
