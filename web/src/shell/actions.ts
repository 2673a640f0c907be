// What can be done with a function or a group, in whichever view it appears.
import { isExported } from "../api/exported";
import type { Kind } from "../api/types";
import { addFilter, viewPlace, visit } from "../state/place";
import type { Action } from "../widgets/menu";
import { copy } from "../widgets/toast";

export interface Subject {
  name: string;
  kind: Kind;
  function: string | null;
  /** Keeps the samples that have this value of its key. */
  filter?: string | null;
  line?: number | null;
}

export const excluding = (filter: string): string => filter.replace("=", "!=");

export const sourcePlace = (subject: Pick<Subject, "function" | "line">): URLSearchParams =>
  viewPlace("source", {
    function: subject.function,
    line: subject.line ? `${subject.line}` : null,
  });

export function actionsFor(subject: Subject): Action[] {
  const { name, filter } = subject;
  const actions: Action[] = [];
  const add = (label: string, icon: Action["icon"], run: () => void): number =>
    actions.push({ label, icon, run });
  if (subject.function) add("Show the source", "code", () => visit(sourcePlace(subject)));
  if (subject.function && !isExported) {
    const onStack = `callstack=${name.replaceAll(";", ":")}`;
    add("Show callers and callees", "calls", () =>
      visit(viewPlace("callers", { function: subject.function })),
    );
    add("Keep stacks through it", "filter", () => addFilter(onStack));
    add("Drop stacks through it", undefined, () => addFilter(excluding(onStack)));
  }
  if (filter && !isExported && !(subject.function && filter.startsWith("callstack="))) {
    const what = subject.function ? "its own samples" : "its samples";
    add(`Keep only ${what}`, "filter", () => addFilter(filter));
    add(`Drop ${what}`, undefined, () => addFilter(excluding(filter)));
  }
  add("Copy the name", "copy", () => copy("the name", name));
  return actions;
}
