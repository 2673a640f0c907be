// The timing of bench/gui-browser.
import { basename, dirname } from "node:path";

import { type Page, test } from "@playwright/test";

import { Project } from "../tests/project";

const ROUNDS = 5;

/** The median and the worst of each list. */
function print(title: string, ...lists: number[][]): void {
  const cells = lists.map((values) => {
    const sorted = [...values].sort((a, b) => a - b).map((value) => value.toFixed(0));
    return `${sorted[sorted.length >> 1]} (${sorted.at(-1)})`;
  });
  console.log(`| ${title} | ${cells.join(" | ")} |`);
}

/** Milliseconds from a change of the address until the view is drawn, and its side panes too. */
function step(page: Page, change: Record<string, string>): Promise<number[]> {
  return page.evaluate(async (values) => {
    const place = new URLSearchParams(location.hash.slice(1));
    for (const [name, value] of Object.entries(values)) place.set(name, value);
    await new Promise(requestAnimationFrame);
    const began = performance.now();
    location.hash = place.toString();
    const drawnWhen = async (isDone: () => boolean): Promise<number> => {
      do await new Promise(requestAnimationFrame);
      while (!isDone());
      await new Promise((done) => setTimeout(done));
      return performance.now() - began;
    };
    const isStill = (): boolean => !!document.querySelector('.activity[data-waiting="false"]');
    const grid =
      "window" in values && !("group-by" in values) ? null : document.querySelector(".grid");
    const times = await Promise.all([
      drawnWhen(() => isStill() || grid?.ariaBusy === "false"),
      drawnWhen(isStill),
    ]);
    if (document.querySelector("[role=alert]")) throw new Error(document.body.innerText);
    return times;
  }, change);
}

/** The length of each frame, and how many frames lacked a row, at `pixels` a frame. */
function scroll(page: Page, selector: string, pixels: number): Promise<[number[], number]> {
  return page.locator(selector).evaluate(async (element, by): Promise<[number[], number]> => {
    const lengths = [];
    let [last, gaps] = [await new Promise(requestAnimationFrame), 0];
    for (let frame = 0; frame < 240; frame++) {
      gaps += Number(!!element.querySelector(".absent"));
      element.scrollTop += by;
      const now = await new Promise(requestAnimationFrame);
      lengths.push(now - last);
      last = now;
    }
    element.scrollTop = 0;
    return [lengths, gaps];
  }, pixels);
}

test("benchmark", async ({ page }) => {
  test.setTimeout(0);
  const path = process.env.TINE_RESULT ?? "";
  const [project, result] = [new Project(dirname(path)), basename(path)];
  try {
    console.log("| Milliseconds: median (worst) | The view | With its side panes |\n|---|---|---|");
    const [firsts, reports] = [[] as number[], [] as number[]];
    let duration = 0;
    for (let round = 0; round < 3; round++) {
      await page.goto("about:blank");
      await project.stop();
      let began = performance.now();
      duration = JSON.parse(project.tine(`report summary -format json -r ${result}`)).elapsed_time;
      reports.push(performance.now() - began);
      began = performance.now();
      await page.goto(await project.serve(result));
      await page.waitForFunction(
        () => document.querySelector(".tile") && document.querySelector(".lane-label"),
      );
      firsts.push(performance.now() - began);
    }
    print("From starting tine to the summary and the timeline", firsts);
    print("`tine report summary`, for comparison", reports);

    // No range is asked for twice, so the server has no answer ready.
    let ranges = 0;
    const range = (): string => `${(++ranges / 100).toFixed(2)}:${duration.toFixed(2)}`;
    const rounds = async (title: string, action: () => Promise<number[]>): Promise<void> => {
      const times: number[][] = [];
      for (let round = 0; round < ROUNDS; round++) times.push(await action());
      print(title, ...[0, 1].map((at) => times.map((pair) => pair[at] ?? NaN)));
    };
    for (const view of ["summary", "top-down", "callers", "flame", "bottom-up"]) {
      await step(page, { view });
      await rounds(`A new range, in ${view}`, () => step(page, { "time-filter": range() }));
    }
    for (const keys of ["thread,function", "module,function", "cpu,function", "source-line"])
      await rounds(`Regrouping by ${keys}`, async () => {
        await step(page, { "group-by": "function", "time-filter": range() });
        return step(page, { "group-by": keys });
      });
    await rounds("Zooming the timeline", () => step(page, { window: range() }));

    await step(page, { "group-by": "function", "time-filter": "", window: "" });
    const rows = Number(await page.locator(".grid").getAttribute("aria-rowcount")) - 1;
    for (const [title, selector, pixels] of [
      [`${rows} rows, 5 a frame`, ".grid", 120],
      [`${rows} rows, end to end in 240 frames`, ".grid", (rows * 24) / 240],
      ["lanes, 2 a frame", ".lanes", 44],
    ] as const) {
      const [lengths, gaps] = await scroll(page, selector, pixels);
      const late = lengths.filter((length) => length > 25).length;
      print(`A frame while scrolling ${title} (${late} late, ${gaps} with rows to come)`, lengths);
    }
  } finally {
    await project.stop();
  }
});
