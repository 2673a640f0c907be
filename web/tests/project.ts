// A folder of results, with tine's command line and its server.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const TINE = join(ROOT, "build/release/tine");

export type Row = Record<string, string | number | null>;

export class Project {
  readonly folder: string;
  private server?: ChildProcess;
  private address?: string;

  constructor(folder = mkdtempSync(join(tmpdir(), "tine-gui-"))) {
    this.folder = folder;
  }

  private get options() {
    return { cwd: this.folder, env: { ...process.env, HOME: this.folder, DEBUGINFOD_URLS: "" } };
  }

  run(program: string, ...words: string[]): string {
    return execFileSync(program, words, {
      ...this.options,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 1e8,
    });
  }

  /** `line` is split at spaces. */
  tine(line: string, ...more: string[]): string {
    return this.run(TINE, ...line.split(" "), ...more);
  }

  rows(report: string, ...more: string[]): Row[] {
    return JSON.parse(this.tine(`report ${report}`, ...more, "-format", "json")).rows;
  }

  /** Compiles a file of tests/workloads, or one given by its whole path. */
  build(source: string, program: string): void {
    const path = resolve(ROOT, "tests/workloads", source);
    this.run("gcc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", path, "-o", program);
  }

  write(name: string, text: string): string {
    writeFileSync(join(this.folder, name), text);
    return join(this.folder, name);
  }

  /** Each line is a stack, outermost first, and its microseconds. */
  import(name: string, lines: string[]): void {
    this.tine(`import -q -r ${name}`, this.write(`${name}.folded`, `${lines.join("\n")}\n`));
  }

  /** Starts the server if need be, and returns the address that it printed. */
  async serve(...words: string[]): Promise<string> {
    if (this.address) return this.address;
    const server = spawn(TINE, ["gui", "-no-open", ...words], {
      ...this.options,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.server = server;
    for await (const line of createInterface(server.stdout)) return (this.address = line);
    throw new Error("tine gui printed no address");
  }

  async stop(): Promise<void> {
    if (this.server?.kill()) await once(this.server, "exit");
    this.server = this.address = undefined;
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
