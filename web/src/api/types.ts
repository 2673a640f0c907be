// The answers of the HTTP API, as docs/http-api.md defines them.

export type Unit = string | null;
export type Value = string | number | boolean | null;
export type Fields = Readonly<Record<string, Value | undefined>>;
export type Query = Readonly<
  Record<string, string | number | boolean | readonly string[] | null | undefined>
>;

export interface Column {
  title: string;
  unit: Unit;
}

export interface Sheet<Row = Fields> {
  columns: Column[];
  rows: Row[];
  notices?: string[];
}

export interface ResultEntry {
  name: string;
  analysis: string | null;
  started: string | null;
  elapsed_time: number | null;
  trace_bytes: number | null;
  target: string | null;
  state: "live" | "finished" | "unfinished" | "damaged" | "unreadable";
  problem?: string;
}

export interface SearchDirs {
  search_dirs: string[];
  source_search_dirs: string[];
}

export interface Project extends SearchDirs {
  version: string;
  folder: string;
  host: string;
  opened: string | null;
  results: ResultEntry[];
}

export interface Parameter {
  name: string;
  kind: "flag" | "text" | "integer" | "number" | "choice";
  help: string;
  default: string | null;
  choices: string[] | null;
}

export interface Analyses {
  analyses: { name: string; summary: string; knobs: Parameter[] }[];
  options: Parameter[];
}

export interface Processes {
  processes: { pid: number; name: string; command: string; is_own: boolean }[];
}

export interface Progress {
  state: "collecting" | "paused";
  elapsed_time: number;
  paused_time: number;
  samples: number;
  lost_samples: number;
  trace_bytes: number;
}

export interface Offer {
  name: string;
  status: "ready" | "limited" | "unavailable" | "broken";
  detail: string;
  remedy: string | null;
}

export interface Job {
  id: number | string;
  kind: "collect" | "finalize" | "self-check";
  command_line: string;
  state: "running" | "finished" | "failed";
  exit_status: number | null;
  result: string | null;
  progress: Progress | null;
  output: string;
  self_check: { passed: boolean; machine: Offer[]; analyses: Offer[] } | null;
}

interface Choice {
  name: string;
  filter: string;
}

export interface Key {
  name: string;
  title: string;
  level: "context" | "code";
}

export interface Result extends ResultEntry {
  duration: number | null;
  metrics: Column[];
  keys: Key[];
  processes: Choice[];
  threads: Choice[];
  modules: Choice[];
  has_waits: boolean;
  track_lanes: number;
  series_count: number;
  is_local: boolean;
}

export interface Finding {
  id: string;
  text: string;
  remedy: string | null;
  command: string | null;
}

export interface OutlineItem {
  level: number;
  id: string | null;
  title: string;
  value?: Value;
  unit?: Unit;
  remark?: string | null;
  is_minor: boolean;
  table?: Sheet | null;
}

export interface Summary {
  findings: Finding[];
  outline: OutlineItem[];
  notices?: string[];
}

export type Kind = "function" | "inlined" | "loop" | "marker" | "group";

export type TreeRow = Fields & {
  id: string;
  depth: number;
  has_children: boolean;
  is_open: boolean;
  is_match?: boolean;
  share: number;
  kind: Kind;
  function: string | null;
  filter: string | null;
};

export interface Tree extends Sheet<TreeRow> {
  metric: string;
  whole: number;
  row_count: number;
  offset: number;
  row_index: number | null;
}

export interface Frame {
  name: string;
  module: string | null;
  file: string | null;
  line: number | null;
  kind: Kind;
  function: string | null;
}

export interface Stacks {
  unit: Unit;
  value: number;
  stack_count: number;
  stacks: { value: number; share: number; frames: Frame[] }[];
}

export interface FlameNode {
  id: string;
  depth: number;
  name: string;
  module: string | null;
  kind: Kind;
  function: string | null;
  is_system: boolean;
  is_match: boolean;
  total: number;
  self: number;
  start: number;
  before?: number;
  self_before?: number;
}

export interface Flame {
  metric: string;
  unit: Unit;
  whole: number;
  whole_before?: number;
  matched: number | null;
  root: string;
  nodes: FlameNode[];
  notices?: string[];
}

export interface Lane {
  id: number;
  name: string;
  process: string | null;
  filter: string;
  cpu_time: number | null;
  running: number[];
  spinning: number[] | null;
  on_cpu: number[] | null;
  ready: number[] | null;
  waiting: number[] | null;
  idle: number[] | null;
  samples: number[] | null;
}

export interface Mark {
  time: number;
  kind: "mark" | "pause" | "resume";
  label: string | null;
}

/** In bytes, or in bytes a second, for each bin. */
export interface Series {
  title: string;
  is_rate: boolean;
  values: (number | null)[];
}

export interface Timeline {
  begin: number;
  end: number;
  bins: number;
  lane_count: number;
  offset: number;
  overall: number[];
  is_cpu_time: boolean;
  series: Series[];
  lanes: Lane[];
  marks: Mark[];
  wakeups: { time: number; from: Lane["id"]; to: Lane["id"] }[] | null;
}

export interface Moment {
  sample: { time: number; thread: string; cpu: Value; frames: Frame[] } | null;
  wait: {
    begin: number;
    end: number;
    object: string | null;
    waker: string | null;
    is_idle: boolean;
    is_estimated: boolean;
    frames: Frame[];
  } | null;
}

export interface Listing extends Sheet {
  unavailable?: { cause: string; remedy: string | null };
  function: { name: string; full_name: string; module: string; file: string | null } | null;
}
