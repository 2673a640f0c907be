// A line that says how an action went, and then leaves.
import { type ReactElement, useEffect } from "react";

import { asFailure } from "../api/failure";
import { asSentence, classes } from "../format";
import { Store, useStore } from "../state/store";
import { Icon } from "./icon";

const message = new Store<{ text: string; isFailure: boolean } | null>(null);

export const tell = (text: string): void => message.set({ text, isFailure: false });

export function tellFailure(thrown: unknown): void {
  const { message: cause, remedy } = asFailure(thrown);
  const text = [cause, remedy].flatMap((part) => (part ? asSentence(part) : [])).join(". ");
  message.set({ text, isFailure: true });
}

export function copy(what: string, text: string | Promise<string>): void {
  Promise.resolve(text)
    .then((ready) => navigator.clipboard.writeText(ready))
    .then(() => tell(`Copied ${what}`), tellFailure);
}

export function Toast(): ReactElement {
  const shown = useStore(message);
  useEffect(() => {
    const timer = setTimeout(() => message.set(null), shown?.isFailure ? 10_000 : 2500);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div role="status" aria-label="Messages">
      {shown && (
        <div className={classes("toast", shown.isFailure && "failed")}>
          <Icon name={shown.isFailure ? "warning" : "check"} />
          {shown.text}
        </div>
      )}
    </div>
  );
}
