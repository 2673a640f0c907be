// The results that the tests explore, and a page that fails its test on any console error.
import { test as base, expect, type Locator, type Page } from "@playwright/test";

import { Project, ROOT, type Row } from "./project";

export { expect };

export const HOSTILE = [
  "</script><script>alert(1)</script>",
  '<img src=x onerror="alert(2)">',
  "=cmd|'calc'!A1,\"x\"",
];

export const seconds = (value: Row[string] | undefined) =>
  value ? `${Number(value).toFixed(3)}s` : "0s";

export class Gui {
  /** What a test expects the browser to complain of. */
  expectedError?: RegExp;

  constructor(
    readonly page: Page,
    readonly project: Project,
  ) {}

  async open(fragment: string, project = this.project) {
    await this.page.goto(`${await project.serve()}#${fragment}`);
    await this.settled();
  }

  /** Waits until no answer is awaited for two frames, since one answer can lead to another. */
  async settled() {
    await this.page.evaluate(async () => {
      for (let quiet = 0; quiet < 2;) {
        await new Promise(requestAnimationFrame);
        quiet = document.querySelector('.activity[data-waiting="false"]') ? quiet + 1 : 0;
      }
    });
  }

  button = (name: string) => this.page.getByRole("button", { name, exact: true });
  grid = (name: string) =>
    this.page.locator(".grid").and(this.page.getByLabel(name, { exact: true }));
  selected = (name: string) => this.grid(name).getByRole("row", { selected: true });
  place = () => new URLSearchParams(new URL(this.page.url()).hash.slice(1));

  async show(view: string) {
    await this.page.getByRole("navigation").getByRole("link", { name: view }).click();
    await this.settled();
  }

  async choose(label: string, option: string) {
    await this.page
      .getByRole("combobox", { name: label, exact: true })
      .selectOption({ label: option });
    await this.settled();
  }

  async press(...keys: string[]) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.settled();
    }
  }

  /** The text of these columns, for each row that is drawn. A name comes without its tag. */
  cells(table: string | Locator, ...titles: string[]): Promise<string[][]> {
    return (typeof table === "string" ? this.grid(table) : table).evaluate((element, wanted) => {
      const all = [...element.querySelectorAll("[role=columnheader], th")].map(
        (heading) => heading.getAttribute("aria-label") ?? heading.textContent,
      );
      return [...element.querySelectorAll(".row, tbody tr")].map((row) =>
        wanted.map((title) => {
          const cell = row.children[all.indexOf(title)];
          return (cell?.querySelector(".name, .code > span") ?? cell)?.textContent ?? `no ${title}`;
        }),
      );
    }, titles);
  }

  /** The grid's first rows have the times of a report's, and names that have those times there. */
  async expectRows(grid: string, report: Row[], key = "Function", metric = "CPU Time") {
    const expected = report
      .filter((row) => row[metric])
      .map((row) => [String(row[key]), seconds(row[metric])]);
    expect(expected.length).toBeGreaterThan(0);
    await expect(async () => {
      const title = await this.grid(grid)
        .getByRole("columnheader")
        .first()
        .getAttribute("aria-label");
      const shown = (await this.cells(grid, title ?? "", metric)).slice(
        0,
        Math.min(10, expected.length),
      );
      expect(shown.map(([, time]) => time)).toEqual(expected.slice(0, 10).map(([, time]) => time));
      for (const row of shown) expect(expected).toContainEqual(row);
    }).toPass({ timeout: 30_000 });
  }

  async copied(action: () => Promise<void>): Promise<string> {
    const read = () => this.page.evaluate(() => navigator.clipboard.readText());
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await action();
    await expect.poll(read).not.toBe("");
    return read();
  }

  /** How many pixels of a canvas have the colour of a variable of the style sheet. */
  pixels(canvas: Locator, variable: string): Promise<number> {
    return canvas.evaluate((element: HTMLCanvasElement, name) => {
      const hex = getComputedStyle(element).getPropertyValue(name).trim();
      const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
      const { width, height } = element;
      const copy = new OffscreenCanvas(width, height).getContext("2d");
      copy?.drawImage(element, 0, 0);
      const data = copy?.getImageData(0, 0, width, height).data ?? [];
      let count = 0;
      for (let at = 0; at < data.length; at += 4)
        count += Number(
          wanted.every((value, part) => Math.abs((data[at + part] ?? 0) - value) < 3),
        );
      return count;
    }, variable);
  }
}

export const test = base.extend<{ gui: Gui; scratch: Project }, { project: Project }>({
  project: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern for dependencies.
    async ({}, use) => {
      const project = new Project();
      for (const name of ["two_callers", "loops", "waits"])
        project.build(`${name}.c`, `${name}.out`);
      project.tine("collect hotspots -q -r callers -- ./two_callers.out");
      project.tine("collect hotspots -q -r loops -- ./loops.out 4000");
      project.tine("collect threading -q -r waits -- ./waits.out 10000 2");
      project.import("before", [
        "main;parse;read 400000",
        "main;parse 100000",
        "main;draw;read 200000",
        "main;draw;blend 300000",
      ]);
      project.import("after", [
        "main;parse;read 100000",
        "main;parse 100000",
        "main;draw;read 200000",
        "main;draw;blend 400000",
      ]);
      project.import(
        "<b>odd",
        HOSTILE.map((name, at) => `main;${name} ${(3 - at) * 100000}`),
      );
      await project.serve("-source-search-dir", `${ROOT}/tests/workloads`);
      await use(project);
      await project.remove();
    },
    { scope: "worker" },
  ],

  // eslint-disable-next-line no-empty-pattern -- As above.
  scratch: async ({}, use) => {
    const project = new Project();
    await use(project);
    await project.remove();
  },

  gui: async ({ page, context, project }, use) => {
    const gui = new Gui(page, project);
    const complaints: string[] = [];
    page.on("console", (message) => {
      if (["error", "warning"].includes(message.type())) complaints.push(message.text());
    });
    page.on("pageerror", (error) => complaints.push(String(error.stack)));
    page.on("dialog", (dialog) => complaints.push(`a script ran: ${dialog.message()}`));
    page.on("request", (request) => {
      if (!/^(http:\/\/127\.0\.0\.1:|file:|data:)/.test(request.url()))
        complaints.push(request.url());
    });
    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    await use(gui);
    const unexpected = complaints.filter((text) => !gui.expectedError?.test(text));
    await page.goto("about:blank");
    expect(unexpected).toEqual([]);
  },
});
