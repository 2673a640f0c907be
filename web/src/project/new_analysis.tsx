// The form that configures a collection. Its analyses, knobs and options come from the server.
import { type ReactElement, useEffect, useState } from "react";

import { post } from "../api/client";
import { asFailure, type Failure } from "../api/failure";
import type { Analyses, Parameter, SearchDirs } from "../api/types";
import { analysisTitle, capitalized } from "../format";
import { usePreference } from "../state/preferences";
import { Card } from "../widgets/card";
import { Button, Command, Segments } from "../widgets/controls";
import { Note, Prose } from "../widgets/states";
import { Parameters, ProcessChooser, type Values } from "./fields";
import { SearchFolders } from "./search_folders";

const TYPING_PAUSE_MS = 250;
const OF_LINK = ["target-install-dir", "target-tmp-dir", "target-timeout"];

interface Form {
  analysis: string;
  target: string;
  command: string;
  process: string;
  /** Empty for this one. A form that an earlier version stored has none. */
  machine?: string;
  knobs: Values;
  options: Values;
}

const BLANK: Form = {
  analysis: "",
  target: "launch",
  command: "",
  process: "",
  knobs: {},
  options: {},
};

function given(parameters: Parameter[], values: Values): Values {
  const pairs = parameters.map(({ name }) => [name, values[name]?.trim()] as const);
  return Object.fromEntries(pairs.filter(([, value]) => value));
}

/** What makes the target, or null while the form does not say. */
function targetOf({
  target,
  command,
  process,
  machine,
}: Form): { command?: string; options?: Values } | null {
  if (target === "system") return { options: { "analyze-system": "true" } };
  if (target === "attach") {
    if (/^\d+$/.test(process)) return { options: { "target-pid": process } };
    return machine?.trim() && process ? { options: { "target-process": process } } : null;
  }
  return command.trim() ? { command } : null;
}

/** The server checks the job, and words it as a command. */
function useCommandLine(
  body: object | null,
  dirs: SearchDirs,
): { text?: string; failure?: Failure } {
  const question = body && JSON.stringify(body);
  const folders = JSON.stringify([dirs.search_dirs, dirs.source_search_dirs]);
  const [answer, setAnswer] = useState<{ text?: string; failure?: Failure }>({});
  useEffect(() => {
    if (!question) return;
    let isWanted = true;
    const timer = setTimeout(() => {
      post<{ command_line: string }>("/command-line", JSON.parse(question) as object).then(
        ({ command_line }) => isWanted && setAnswer({ text: command_line }),
        (thrown) => isWanted && setAnswer({ failure: asFailure(thrown) }),
      );
    }, TYPING_PAUSE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [question, folders]);
  return question ? answer : {};
}

export function NewAnalysis(props: {
  offered: Analyses;
  dirs: SearchDirs;
  isBusy: boolean;
  onStart: (body: object) => void;
}): ReactElement {
  const { analyses } = props.offered;
  const [form, setForm] = usePreference("form", BLANK);
  const edit = (change: Partial<Form>): void => setForm({ ...form, ...change });
  const analysis = analyses.find(({ name }) => name === form.analysis) ?? analyses[0];
  const knobs = analysis?.knobs ?? [];
  const machine = form.machine?.trim().replace(/^ssh:/, "");
  const options = props.offered.options.filter(({ name }) =>
    OF_LINK.includes(name)
      ? machine
      : !/^(target-|analyze-system)/.test(name) &&
        (form.target === "launch" || name !== "app-working-dir"),
  );
  const target = targetOf(form);
  const body = target && {
    kind: "collect",
    analysis: analysis?.name,
    command: target.command,
    knobs: given(knobs, form.knobs),
    options: {
      ...(machine && { "target-system": `ssh:${machine}` }),
      ...given(options, form.options),
      ...target.options,
    },
  };
  const { text, failure } = useCommandLine(body, props.dirs);
  const isCommon = ({ name }: Parameter): boolean => name === "duration";
  const optionRows = (parameters: Parameter[]): ReactElement => (
    <Parameters
      parameters={parameters}
      values={form.options}
      onChange={(values) => edit({ options: values })}
    />
  );

  return (
    <Card title="New analysis">
      <form
        className="card-body"
        onSubmit={(event) => {
          event.preventDefault();
          if (body) props.onStart(body);
        }}
      >
        <Segments
          label="Target"
          value={form.target}
          options={[
            ["launch", "Launch a program"],
            ["attach", "Attach to a process"],
            ["system", "Whole system"],
          ]}
          onChange={(chosen) => edit({ target: chosen })}
        />
        {form.target === "launch" && (
          <label className="field">
            <span className="label">Program and arguments</span>
            <input
              className="mono"
              placeholder="./app --size 1000"
              spellCheck={false}
              value={form.command}
              onChange={(event) => edit({ command: event.target.value })}
            />
          </label>
        )}
        {form.target === "attach" && !machine && (
          <ProcessChooser value={form.process} onChange={(process) => edit({ process })} />
        )}
        {form.target === "attach" && machine && (
          <label className="field">
            <span className="label">Process</span>
            <input
              placeholder="Its id or its name, on that machine"
              spellCheck={false}
              value={form.process}
              onChange={(event) => edit({ process: event.target.value })}
            />
          </label>
        )}
        <label className="field">
          <span className="label">Machine</span>
          <input
            placeholder="This one; or user@host, through your ssh"
            spellCheck={false}
            value={form.machine ?? ""}
            onChange={(event) => edit({ machine: event.target.value })}
          />
        </label>
        <div className="analyses" role="radiogroup" aria-label="Analysis">
          {analyses.map(({ name, summary }) => (
            <label key={name}>
              <input
                type="radio"
                name="analysis"
                checked={name === analysis?.name}
                onChange={() => edit({ analysis: name })}
              />
              <strong>{analysisTitle(name)}</strong>
              <small>{capitalized(summary)}</small>
            </label>
          ))}
        </div>
        {optionRows(options.filter(isCommon))}
        <div>
          <details>
            <summary>Knobs</summary>
            <Parameters
              parameters={knobs}
              values={form.knobs}
              onChange={(values) => edit({ knobs: values })}
            />
          </details>
          <details>
            <summary>More options</summary>
            {optionRows(options.filter((option) => !isCommon(option)))}
          </details>
          <details>
            <summary>Search folders</summary>
            <SearchFolders dirs={props.dirs} />
          </details>
        </div>
        <div className="form-footer">
          {text && <Command text={text} />}
          {failure && (
            <Note isWarning>
              <span role="alert">
                <Prose text={[failure.message, failure.remedy].filter(Boolean).join("; ")} />
              </span>
            </Note>
          )}
          <Button type="submit" look="primary" icon="play" disabled={!body || props.isBusy}>
            Start
          </Button>
        </div>
      </form>
    </Card>
  );
}
