// The one menu that can be open at a time.
import { type KeyboardEvent, type ReactElement, useEffect } from "react";

import { Store, useStore } from "../state/store";
import { Floating, type Point } from "./floating";
import { Icon, type IconName } from "./icon";

export interface Action {
  label: string;
  icon?: IconName;
  isChecked?: boolean;
  run: () => void;
}

const opened = new Store<{ at: Point; actions: Action[]; opener: Element | null } | null>(null);

export function openMenu(at: Point | Element, actions: Action[]): void {
  const box = at instanceof Element ? at.getBoundingClientRect() : null;
  const point = box ? { x: box.left, y: box.bottom + 2 } : (at as Point);
  if (actions.length) opened.set({ at: point, actions, opener: document.activeElement });
}

export const asksForMenu = (event: KeyboardEvent): boolean =>
  event.key === "ContextMenu" || event.key === "m" || (event.key === "F10" && event.shiftKey);

function close(): void {
  (opened.get()?.opener as HTMLElement | null)?.focus({ preventScroll: true });
  opened.set(null);
}

function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
  const items = [...event.currentTarget.querySelectorAll("button")];
  const at = items.findIndex((item) => item === document.activeElement);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) items.at((at + step) % items.length)?.focus();
  else if (event.key === "Escape" || event.key === "Tab") close();
  else return;
  event.preventDefault();
  event.stopPropagation();
}

export function Menu(): ReactElement | null {
  const menu = useStore(opened);
  useEffect(() => {
    if (!menu) return;
    const closeOutside = ({ target }: Event): void => {
      if (!(target instanceof Element && target.closest(".menu"))) close();
    };
    addEventListener("pointerdown", closeOutside);
    return () => removeEventListener("pointerdown", closeOutside);
  }, [menu]);
  if (!menu) return null;
  return (
    <Floating
      at={menu.at}
      className="menu"
      role="menu"
      onKeyDown={onKeyDown}
      onContextMenu={(event) => event.preventDefault()}
    >
      {menu.actions.map(({ label, icon, isChecked, run }, index) => (
        <button
          key={label}
          type="button"
          role={isChecked === undefined ? "menuitem" : "menuitemcheckbox"}
          aria-checked={isChecked}
          autoFocus={index === 0}
          onPointerMove={(event) => event.currentTarget.focus()}
          onClick={() => {
            close();
            run();
          }}
        >
          {icon || isChecked ? <Icon name={icon ?? "check"} /> : <span className="icon" />}
          {label}
        </button>
      ))}
    </Floating>
  );
}
