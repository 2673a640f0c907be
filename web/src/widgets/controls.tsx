import { type ButtonHTMLAttributes, type ReactElement, type ReactNode, useMemo } from "react";

import { classes } from "../format";
import { addressOf, adjust, usePlace, visit } from "../state/place";
import { Icon, type IconName } from "./icon";
import { copy } from "./toast";

interface ButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  icon?: IconName;
  look?: "quiet" | "plain" | "primary";
}

/** One with no children is named by its `title`. */
export function Button({ icon, look = "quiet", children, ...rest }: ButtonProps): ReactElement {
  return (
    <button
      type="button"
      className={classes("button", look, !children && "square")}
      aria-label={children ? undefined : rest.title}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function Link(props: {
  to: URLSearchParams;
  className?: string;
  title?: string;
  isCurrent?: boolean;
  children: ReactNode;
}): ReactElement {
  return (
    <a
      href={addressOf(props.to)}
      className={props.className}
      title={props.title}
      aria-current={props.isCurrent ? "page" : undefined}
      onClick={(event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        visit(props.to);
      }}
    >
      {props.children}
    </a>
  );
}

export type Options = readonly (readonly [value: string, text: string])[];

interface ChoiceProps {
  label: string;
  value: string;
  options: Options;
  onChange: (value: string) => void;
}

/** A value that is not among the options, as a pasted address may hold, is shown as it is. */
export function Select(
  props: ChoiceProps & { hidesLabel?: boolean; isSet?: boolean },
): ReactElement {
  const { label, value, options } = props;
  const items = useMemo(
    () =>
      options.map(([each, text], index) => (
        <option key={index} value={each}>
          {text}
        </option>
      )),
    [options],
  );
  const chosen = options.find(([each]) => each === value);
  return (
    <label className={classes("select", props.isSet && "set")}>
      {!props.hidesLabel && <span className="select-label">{label}</span>}
      <span className="select-value">{chosen?.[1] ?? value}</span>
      <Icon name="down" />
      <select aria-label={label} value={value} onChange={(e) => props.onChange(e.target.value)}>
        {!chosen && <option>{value}</option>}
        {items}
      </select>
    </label>
  );
}

export function Segments({ label, value, options, onChange }: ChoiceProps): ReactElement {
  return (
    <div className="segments" role="group" aria-label={label}>
      {options.map(([each, text]) => (
        <button
          key={each}
          type="button"
          aria-pressed={each === value}
          onClick={() => onChange(each)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}

export function Toggle(props: {
  label: string;
  hidesLabel?: boolean;
  title?: string;
  isOn: boolean;
  onChange: (isOn: boolean) => void;
}): ReactElement {
  return (
    <label className="toggle" title={props.title}>
      <input
        type="checkbox"
        role="switch"
        aria-label={props.label}
        checked={props.isOn}
        onChange={(event) => props.onChange(event.target.checked)}
      />
      {!props.hidesLabel && props.label}
    </label>
  );
}

/** Edits the `search` of the place. */
export function Search(): ReactElement {
  return (
    <label className="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label="Search"
        placeholder="Search"
        spellCheck={false}
        value={usePlace().get("search") ?? ""}
        onChange={(event) => adjust({ search: event.target.value })}
      />
      <kbd>/</kbd>
    </label>
  );
}

export function Command({ text }: { text: string }): ReactElement {
  return (
    <div className="command">
      <code>{text}</code>
      <Button icon="copy" title="Copy the command" onClick={() => copy("the command", text)} />
    </div>
  );
}

export const Spacer = (): ReactElement => <span className="spacer" />;

/** `share` is a percentage. */
export function Bar({ share }: { share: number }): ReactElement {
  return (
    <span className="bar">
      <span style={{ width: `${share}%` }} />
    </span>
  );
}
