// Values as people read them. Times and shares have the digits that the command line prints.
import type { ResultEntry, Unit, Value } from "./api/types";

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const fractional = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });

export const count = (value: number): string => whole.format(value);
export const percent = (value: number): string => `${value.toFixed(1)}%`;
export const seconds = (value: number): string => (value === 0 ? "0s" : `${value.toFixed(3)}s`);
export const shareOf = (part: number, all: number): string => percent(all ? (100 * part) / all : 0);
export const plural = (n: number, noun: string): string =>
  `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** A length of time, in a unit that suits it. */
export function duration(value: number): string {
  if (value >= 1 || value === 0) return seconds(value);
  if (value >= 1e-3) return `${Number((value * 1e3).toPrecision(3))} ms`;
  return `${Number((value * 1e6).toPrecision(3))} µs`;
}

export function bytes(value: number): string {
  if (value < 1e6) return `${(value / 1e3).toFixed(1)} KB`;
  return value < 1e9 ? `${(value / 1e6).toFixed(1)} MB` : `${(value / 1e9).toFixed(2)} GB`;
}

export function formatValue(value: Value | undefined, unit: Unit = null): string {
  if (typeof value !== "number") return String(value ?? "");
  switch (unit) {
    case "seconds":
      return seconds(value);
    case "percent":
      return percent(value);
    case null:
      return Number.isInteger(value) ? String(value) : fractional.format(value);
    default:
      return fractional.format(value);
  }
}

export const signed = (value: number, unit: Unit): string =>
  `${value > 0 ? "+" : ""}${formatValue(value, unit)}`;

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

const OPENING_WORD =
  /^(a|add|an|cannot|collect|did|for|give|if|install|it|no|on|rebuild|run|the|there|this|to|unknown|use|widen):? /;

/** A sentence that starts with a symbol or a path must keep its case. */
export const asSentence = (text: string): string =>
  OPENING_WORD.test(text) ? capitalized(text) : text;

/** "sampling-interval" as "Sampling interval". */
export const labelOf = (name: string): string => capitalized(name.replaceAll("-", " "));

export function when(stamp: string | null): string {
  const date = new Date(stamp ?? "");
  if (Number.isNaN(date.getTime())) return "";
  return date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export const clamp = (value: number, least: number, most: number): number =>
  Math.max(least, Math.min(most, value));

export const classes = (...names: (string | false | null | undefined)[]): string =>
  names.filter(Boolean).join(" ");

/** A result as a choice in a list. */
export const resultOption = ({ name, target }: ResultEntry): [string, string] => [
  name,
  target ? `${name} · ${target.slice(0, 80)}` : name,
];

/** gpu-offload becomes GPU-offload. */
export const analysisTitle = (name: string): string =>
  capitalized(name.replace(/^(gpu|hpc)\b/, (letters) => letters.toUpperCase()));
