import { expect, seconds, test } from "./fixtures";

test("the summary has the command line's numbers, and leads to a function", async ({
  gui,
  page,
}) => {
  const report = JSON.parse(gui.project.tine("report summary -r callers -format json -limit 8"));
  await gui.open("view=project");
  await page.getByRole("link", { name: "callers", exact: true }).click();
  for (const [title, id] of [
    ["Elapsed Time", "elapsed_time"],
    ["CPU Time", "cpu_time"],
  ] as const)
    await expect(page.getByRole("group", { name: title, exact: true })).toContainText(
      seconds(report[id]),
    );
  const top = page.getByRole("table", { name: "Top Hotspots" });
  expect(await gui.cells(top, "Function", "CPU Time")).toEqual(
    report.top_hotspots.map((row: Record<string, number>) => [
      row.Function,
      seconds(row["CPU Time"]),
    ]),
  );
  await expect(page.getByRole("region", { name: "Data Quality" })).toContainText(
    `Collector${report.data_quality.collector}`,
  );
  for (const { text } of report.findings)
    await expect(page.getByRole("region", { name: "Findings" })).toContainText(
      text.replaceAll("`", ""),
    );
  for (const bar of report.utilization_histogram)
    await expect(
      page.getByLabel(new RegExp(`^${bar["Busy CPUs"]} busy for ${seconds(bar["Elapsed Time"])}`)),
    ).toBeVisible();

  await top.getByRole("link", { name: "spin", exact: true }).click();
  await expect(gui.selected("bottom-up")).toContainText("spin");
});

test("a finding leads to its evidence, and waits are compared", async ({ gui, page, scratch }) => {
  for (const name of ["short", "long"])
    scratch.tine(
      `collect threading -q -r ${name} -- sh -c`,
      // Without work there might be no sample to compare.
      `md5sum /usr/bin/python3; exec sleep ${name === "short" ? 0.1 : 0.3}`,
    );
  await gui.open("result=long&view=summary&time-filter=0:0.01", scratch);
  await page.getByRole("link", { name: "Show in Bottom-up" }).first().click();
  await gui.expectRows(
    "bottom-up",
    scratch.rows("hotspots -r long -group-by sync-obj"),
    "Sync Object",
    "Wait Time",
  );

  await gui.show("Compare");
  await gui.choose("Metric", "Wait Time");
  const [before, after] = ["short", "long"].map(
    (name) => scratch.rows(`hotspots -r ${name} -sort-desc`, "Wait Time")[0]?.["Wait Time"],
  );
  expect((await gui.cells("Differences", "Wait Time:Before", "Wait Time:After"))[0]).toEqual([
    seconds(before),
    seconds(after),
  ]);
});

test("bottom-up has the command line's numbers under any grouping", async ({ gui, page }) => {
  const report = (options: string) => gui.project.rows(`hotspots -r callers -group-by ${options}`);
  await gui.open("result=callers&view=bottom-up");
  await gui.expectRows("bottom-up", report("function"));
  await gui.choose("Level 1", "Module");
  await gui.expectRows("bottom-up", report("module"), "Module");

  await gui.button("Add a level").click();
  await page.getByRole("menuitem", { name: "Thread", exact: true }).click();
  await gui.expectRows("bottom-up", report("thread"), "Thread");
  await gui.press("g", "ArrowRight");
  const [thread] = report("thread");
  const [module] = report("thread,module").filter((row) => row.Thread === thread?.Thread);
  expect((await gui.cells("bottom-up", "Thread / Module / Function", "CPU Time"))[1]).toEqual([
    module?.Module,
    seconds(module?.["CPU Time"]),
  ]);

  await page.getByRole("switch", { name: "By CPU" }).check();
  await gui.settled();
  const [byCpu = {}] = report("thread -per-cpu");
  const titles = Object.keys(byCpu).filter((title) => /cpu_\d/.test(title));
  expect(titles.length).toBeGreaterThan(0);
  expect((await gui.cells("bottom-up", ...titles))[0]).toEqual(
    titles.map((title) => seconds(byCpu[title])),
  );
});

test("rows open, sort, and are searched and copied", async ({ gui, page }) => {
  const rows = () =>
    gui.cells("bottom-up", "Function", "CPU Time").then((all) => all.map((row) => row.join(" ")));
  await gui.open("result=before&view=bottom-up");
  expect(await rows()).toEqual(["read 0.600s", "blend 0.300s", "parse 0.100s"]);
  await gui.press("g", "ArrowRight", "ArrowDown", "ArrowDown");
  expect(await rows()).toEqual([
    "read 0.600s",
    "parse 0.400s",
    "draw 0.200s",
    "blend 0.300s",
    "parse 0.100s",
  ]);
  await expect(gui.selected("bottom-up")).toContainText("draw");
  await expect(page.locator(".frames .name")).toHaveText(["read", "draw", "main"]);

  await gui.press("ArrowLeft", "ArrowLeft");
  await expect(gui.selected("bottom-up")).toContainText("read");
  const pane = page.getByRole("complementary", { name: "Call stacks" });
  await expect(pane).toContainText(/Stack 1 of 2.*0.400s 66.7%/);
  await gui.button("Lighter stack").click();
  await expect(pane).toContainText(/Stack 2 of 2.*0.200s 33.3%/);

  await gui.grid("bottom-up").getByRole("button", { name: "Function", exact: true }).click();
  await expect.poll(rows).toEqual(["blend 0.300s", "parse 0.100s", "read 0.600s"]);
  const csv = await gui.copied(() => gui.button("Copy CSV").click());
  expect(csv).toMatch(/^Function,CPU Time,.*\nblend,0.30*,.*\nparse,0.10*,.*\nread,0.60*,.*\n$/);

  await gui.press("/", "E", "n");
  expect(await rows()).toEqual(["blend 0.300s"]);
  await gui.press("x");
  await expect(page.getByText("No name holds “Enx”")).toBeVisible();
  await gui.button("Clear the search").click();
  await expect.poll(rows).toHaveLength(3);
});

test("top-down, callers and callees divide a function's time", async ({ gui, page }) => {
  const times = (grid: string, name: string) =>
    gui.cells(grid, name, "CPU Time:Total", "CPU Time:Self");
  await gui.open("result=before&view=top-down");
  await gui.choose("Show", "Values");
  expect(await times("top-down", "Function Stack")).toEqual(
    gui.project
      .rows("top-down -r before -show-as values")
      .map((row) => [
        row["Function Stack"],
        seconds(row["CPU Time:Total"]),
        seconds(row["CPU Time:Self"]),
      ]),
  );
  await gui.choose("Open", "The top level");
  expect(await times("top-down", "Function Stack")).toHaveLength(2);
  await gui.press("/", "l", "e");
  const names = async () => (await gui.cells("top-down", "Function Stack")).flat();
  expect(await names()).toEqual(["Total", "main", "draw", "blend"]);
  await expect(page.locator(".row.match .name")).toHaveText(["blend"]);
  await gui.press("x");
  await gui.button("Clear the search").click();
  await expect.poll(names).toEqual(["Total", "main"]);

  const totals = async (grid: string) =>
    (await times(grid, "Function")).map(([name, total]) => `${name} ${total}`);
  await gui.show("Caller/Callee");
  expect(await totals("Callers")).toEqual(["read 0.600s", "parse 0.400s", "draw 0.200s"]);
  await gui.grid("Callers").getByText("draw").dblclick();
  await expect
    .poll(() => totals("Callees"))
    .toEqual(["draw 0.500s", "blend 0.300s", "read 0.200s"]);
  await expect(gui.selected("Functions")).toContainText("draw");
  await gui.grid("Functions").getByText("parse").click();
  await expect.poll(() => totals("Callees")).toEqual(["parse 0.500s", "read 0.400s"]);
});

test("a grid of 100,000 rows draws only those in view", async ({ gui, scratch }) => {
  scratch.import(
    "wide",
    Array.from({ length: 100_000 }, (_, at) => `main;f${at} ${(100_000 - at) * 1000}`),
  );
  await gui.open("result=wide&view=bottom-up", scratch);
  await gui.press("g", "End");
  await expect(gui.selected("bottom-up")).toContainText("f999990.001s");
  await gui.grid("bottom-up").evaluate((grid) => grid.scrollTo(0, grid.scrollHeight / 2));
  await expect(gui.grid("bottom-up").getByRole("row").filter({ hasText: "f50005" })).toContainText(
    "49.995s",
  );
  expect(await gui.grid("bottom-up").getByRole("row").count()).toBeLessThan(60);

  await expect.poll(() => gui.place().has("row")).toBe(true);
  await gui.page.reload();
  await expect(gui.selected("bottom-up")).toContainText("f99999");
  await expect(gui.selected("bottom-up")).toBeInViewport();

  await gui.grid("bottom-up").getByRole("button", { name: "CPU Time", exact: true }).click();
  await expect(gui.selected("bottom-up")).toHaveAttribute("aria-rowindex", "2");
  await expect(gui.selected("bottom-up")).toContainText("f99999");
});

test("two results are compared by row, and as a flame graph", async ({ gui, page }) => {
  await gui.open("result=after&view=compare&before=before");
  await expect(page.getByLabel("Totals")).toHaveText("1.000s → 0.800s -0.200s (-20.0%)");
  expect(
    await gui.cells(
      "Differences",
      "Function",
      "CPU Time:Before",
      "CPU Time:After",
      "CPU Time:Difference",
      "Change",
    ),
  ).toEqual([
    ["read", "0.600s", "0.300s", "-0.300s", "-50.0%"],
    ["blend", "0.300s", "0.400s", "+0.100s", "+33.3%"],
    ["parse", "0.100s", "0.100s", "0s", "0.0%"],
  ]);
  expect(await gui.copied(() => gui.button("Copy CSV").click())).toBe(
    gui.project.tine("report hotspots -r before -r after -format csv"),
  );

  await gui.button("Flame graph").click();
  await gui.settled();
  await gui.press("g", "ArrowDown", "ArrowDown", "ArrowRight");
  await expect(page.getByLabel("Selected frame")).toHaveText("0.200s -0.300s (-60.0%) · parse");
  await gui.button("Swap before and after").click();
  await expect(page.getByLabel("Totals")).toHaveText("0.800s → 1.000s +0.200s (+25.0%)");
});
