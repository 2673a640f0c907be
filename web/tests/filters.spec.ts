import { expect, seconds, test } from "./fixtures";

test("a dragged range filters every view, and Back undoes it", async ({ gui, page }) => {
  await gui.open("result=loops&view=bottom-up");
  const box = await page.locator(".lanes .plot").boundingBox();
  const { x, y, width } = box ?? { x: 0, y: 0, width: 0 };
  await page.mouse.move(x + 0.1 * width, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 0.9 * width, y + 10, { steps: 3 });
  await page.mouse.up();

  await expect.poll(() => gui.place().get("time-filter")).not.toBeNull();
  const range = gui.place().get("time-filter") ?? "";
  const summary = (options: string) =>
    JSON.parse(gui.project.tine(`report summary -r loops -format json${options}`));
  const shares = range.split(":").map((time) => Number(time) / summary("").elapsed_time);
  expect(shares).toEqual([expect.closeTo(0.1, 1), expect.closeTo(0.9, 1)]);
  await gui.expectRows("bottom-up", gui.project.rows(`hotspots -r loops -time-filter ${range}`));

  const time = seconds(summary(` -time-filter ${range}`).cpu_time);
  await gui.show("Summary");
  await expect(page.getByRole("group", { name: "CPU Time", exact: true })).toContainText(time);
  await expect(page.getByRole("group", { name: "Elapsed Time" })).toContainText("whole run");
  await gui.show("Flame Graph");
  await expect(page.getByLabel("Selected frame")).toContainText(time);
  await page.reload();
  await expect(page.getByLabel("Selected frame")).toContainText(time);

  for (let step = 0; step < 3; step++) await page.goBack();
  await gui.expectRows("bottom-up", gui.project.rows("hotspots -r loops"));
  await page.goForward();
  await gui.expectRows("bottom-up", gui.project.rows(`hotspots -r loops -time-filter ${range}`));
});

test("the filter bar means what the command line's options mean", async ({ gui, page }) => {
  const expectAs = (result: string, options: string, ...more: string[]) =>
    gui.expectRows("bottom-up", gui.project.rows(`hotspots -r ${result} ${options}`, ...more));
  await gui.open("result=loops&view=bottom-up");
  await gui.choose("Inlined", "Hidden");
  await expectAs("loops", "-inline-mode off");
  await gui.choose("Loops", "Alone");
  await expectAs("loops", "-inline-mode off -loop-mode loop-only");

  await gui.open("result=callers&view=bottom-up");
  await gui.choose("Stacks", "User code only");
  await expectAs("callers", "-call-stack-mode user-only");
  await gui.choose("Stacks", "All frames");
  await gui.choose("Module", "two_callers.out");
  await expectAs("callers", "-filter module=two_callers.out");
  const [, thread] = gui.project.rows("hotspots -r callers -group-by thread -filter function=spin");
  await gui.choose("Thread", String(thread?.Thread));
  await expectAs("callers", "-filter module=two_callers.out -filter", `thread=${thread?.Thread}`);

  await gui.press("g", "m");
  await page.getByRole("menuitem", { name: "Drop stacks through it" }).click();
  await gui.button("Remove callstack!=spin").waitFor();
  await gui.button("Clear").click();
  await expectAs("callers", "-group-by function");
  await page.getByRole("combobox", { name: "Process" }).selectOption({ index: 1 });
  await gui.settled();
  await expectAs("callers", "-filter", gui.place().get("filter") ?? "");
});

test("the timeline shows threads, CPUs and waits, and obeys the keyboard", async ({
  gui,
  page,
}) => {
  await gui.open("result=callers&view=bottom-up&before=loops");
  const lanes = page.getByRole("group", { name: "Lanes", exact: true });
  const times = (key: string) =>
    gui.project
      .rows(`hotspots -r callers -group-by ${key} -filter function!=[unsampled]`)
      .map((row) => seconds(row["CPU Time"]))
      .sort();
  const shown = async () =>
    (await lanes.locator(".figure").allTextContents()).filter((time) => time !== "0s").sort();
  expect(await shown()).toEqual(times("thread"));
  expect(await gui.pixels(lanes.locator("canvas"), "--time-running")).toBeGreaterThan(100);
  await lanes.getByRole("button").first().click();
  await expect(lanes.getByRole("button", { pressed: true })).toHaveCount(1);
  await gui.show("Compare");
  await expect(page.getByText("the two sides are not filtered alike")).toBeVisible();
  await gui.show("Bottom-up");
  await gui.button("Clear").click();
  await gui.button("CPUs").click();
  await expect.poll(shown).not.toEqual([]);
  await expect(lanes.getByRole("button").first()).toContainText("cpu_");
  for (const time of await shown()) expect(times("cpu")).toContain(time);

  await gui.press("t", "ArrowRight", "ArrowRight", "Shift+ArrowRight", "Enter");
  expect(gui.place().get("window")).toBe(gui.place().get("time-filter"));
  await gui.press("Escape");
  expect([...gui.place().keys()]).not.toContain("time-filter");
  await gui.button("Whole run").click();
  expect([...gui.place().keys()]).not.toContain("window");

  await gui.open("result=waits&view=bottom-up&group-by=sync-obj");
  await expect(page.getByRole("combobox", { name: "Metric" })).toHaveValue("Wait Time");
  await gui.expectRows(
    "bottom-up",
    gui.project.rows("hotspots -r waits -group-by sync-obj"),
    "Sync Object",
    "Wait Time",
  );
  expect(await gui.pixels(lanes.locator("canvas"), "--time-waiting")).toBeGreaterThan(100);
  const picture = () =>
    lanes.locator("canvas").evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
  const withArrows = await picture();
  await page.getByRole("switch", { name: "Wake-ups" }).uncheck();
  // Only a privileged collection says who woke whom.
  const wakers =
    "critical_path" in JSON.parse(gui.project.tine("report summary -r waits -format json"));
  expect((await picture()) !== withArrows).toBe(wakers);

  await gui.choose("Level 1", "Function");
  await gui.choose("Metric", "Wait Time");
  if (!wakers) gui.expectedError = /status of 4/;
  await page.getByRole("switch", { name: "Critical path" }).check();
  if (wakers) {
    const path = gui.project.rows(
      "hotspots -r waits -filter critical-path=yes -sort-desc",
      "Wait Time",
    );
    await gui.expectRows("bottom-up", path, "Function", "Wait Time");
  } else {
    await expect(page.locator(".view").getByRole("alert")).toContainText("who woke whom");
  }
  await gui.button("Clear").click();

  // The waiter waits for most of its life, so one of these points is in a wait.
  await gui.choose(
    "Thread",
    (await page
      .getByRole("option", { name: /^waiter/ })
      .first()
      .textContent()) ?? "",
  );
  let x = 300;
  await expect(async () => {
    await lanes.locator("canvas").hover({ position: { x: (x = (x + 97) % 1100), y: 10 } });
    await gui.settled();
    expect(await page.getByRole("tooltip").textContent()).toMatch(/^waiter.*(Waiting|Idle) for/);
  }).toPass({ intervals: [0] });
});
