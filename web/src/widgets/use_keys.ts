import { useEffect } from "react";

function isTyping({ target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const fields = "input:not([type=checkbox]), textarea, select, dialog, .menu";
  return ctrlKey || metaKey || altKey || (target instanceof Element && !!target.closest(fields));
}

/** Keys that work wherever the focus is, unless the user is typing. */
export function useKeys(effects: Record<string, (() => void) | undefined>): void {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      const effect = effects[event.key];
      if (!effect || isTyping(event)) return;
      event.preventDefault();
      effect();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}
