// The inputs of the form for a new analysis.
import type { ReactElement } from "react";

import type { Parameter, Processes } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { capitalized, labelOf } from "../format";
import { Select, Toggle } from "../widgets/controls";
import { Prose } from "../widgets/states";

export type Values = Readonly<Record<string, string | undefined>>;

const UNITS: Values = { duration: "seconds", "resume-after": "seconds" };

function Input(props: {
  parameter: Parameter;
  value: string;
  onChange: (value: string) => void;
}): ReactElement {
  const { parameter, value, onChange } = props;
  const label = labelOf(parameter.name);
  const usual = parameter.default ?? (parameter.kind === "flag" ? "false" : "");
  const choose = (next: string): void => onChange(next === usual ? "" : next);
  if (parameter.kind === "flag")
    return (
      <Toggle
        label={label}
        hidesLabel
        isOn={(value || usual) === "true"}
        onChange={(isOn) => choose(`${isOn}`)}
      />
    );
  if (parameter.kind === "choice") {
    const options = (parameter.choices ?? []).map((choice) => [choice, choice] as const);
    return (
      <Select label={label} hidesLabel value={value || usual} options={options} onChange={choose} />
    );
  }
  return (
    <input
      aria-label={label}
      placeholder={usual || UNITS[parameter.name]}
      spellCheck={false}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

/** A row for each knob or option. One that is left at its default has no value. */
export function Parameters(props: {
  parameters: Parameter[];
  values: Values;
  onChange: (values: Values) => void;
}): ReactElement {
  const { values } = props;
  return (
    <>
      {props.parameters.map((parameter) => (
        <div key={parameter.name} className="parameter">
          <span>
            <span className="label">{labelOf(parameter.name)}</span>
            <small>
              <Prose text={capitalized(parameter.help)} />
            </small>
          </span>
          <Input
            parameter={parameter}
            value={values[parameter.name] ?? ""}
            onChange={(value) => props.onChange({ ...values, [parameter.name]: value })}
          />
        </div>
      ))}
    </>
  );
}

const MOST_PROCESSES = 100;

/** `value` is a process's id, or else text that narrows the list. */
export function ProcessChooser(props: {
  value: string;
  onChange: (value: string) => void;
}): ReactElement {
  const { value, onChange } = props;
  const { data, failure } = useAnswer<Processes>("/processes");
  const matches = (data?.processes ?? [])
    .filter(({ pid, name, command }) =>
      `${pid} ${name} ${command}`.toLowerCase().includes(value.toLowerCase()),
    )
    .sort((a, b) => Number(b.is_own) - Number(a.is_own) || b.pid - a.pid);
  return (
    <div className="field">
      <label className="field">
        <span className="label">Process</span>
        <input
          placeholder="A process id, or text to look for"
          spellCheck={false}
          value={value}
          onChange={(event) => onChange(event.target.value)}
        />
      </label>
      <div className="processes" role="group" aria-label="Running processes">
        {matches.slice(0, MOST_PROCESSES).map(({ pid, name, command }) => (
          <button
            key={pid}
            type="button"
            title={command}
            aria-pressed={`${pid}` === value}
            onClick={() => onChange(`${pid}`)}
          >
            <span className="muted">{pid}</span>
            <span>{name}</span>
            <span className="text muted">{command}</span>
          </button>
        ))}
        {data && !matches.length && <p className="muted">No process matches.</p>}
        {failure && (
          <p className="muted">
            <Prose text={failure.message} />
          </p>
        )}
      </div>
    </div>
  );
}
