import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { expect, seconds, test } from "./fixtures";
import { ROOT } from "./project";

const LOOPS = join(ROOT, "tests/workloads/loops.c");
const lineOf = (word: string) =>
  readFileSync(LOOPS, "utf8")
    .split("\n")
    .findIndex((line) => line.endsWith(word)) + 1;

test("source and assembly are linked, and have the command line's numbers", async ({
  gui,
  page,
}) => {
  await gui.open("result=loops&view=bottom-up");
  await gui.grid("bottom-up").getByText("nest", { exact: true }).dblclick();
  await expect(gui.selected("Source")).toContainText("// HEAVY_BODY");
  const report = (more = "") =>
    gui.project.rows(`hotspots -r loops -source-object function=nest${more}`);
  const hot = async (grid: string, key: string) =>
    (await gui.cells(grid, key, "CPU Time")).filter(([, time]) => time);
  const lines = report().filter((row) => row["CPU Time"]);
  expect(await hot("Source", "Line")).toEqual(
    lines.map((row) => [`${row["Source Line"]}`, seconds(row["CPU Time"])]),
  );
  await gui.settled();
  const instructions = report(" -group-by address").map((row) => [
    row.Address,
    seconds(row["CPU Time"]),
  ]);
  expect((await hot("Assembly", "Address")).length).toBeGreaterThan(0);
  for (const row of await hot("Assembly", "Address")) expect(instructions).toContainEqual(row);

  const linked = async () =>
    new Set(await gui.grid("Assembly").locator(".linked > :nth-child(2)").allTextContents());
  expect(await linked()).toEqual(new Set([`${lineOf("HEAVY_BODY")}`]));
  await expect(page.getByRole("link", { name: "Open in VS Code" })).toHaveAttribute(
    "href",
    `vscode://file${LOOPS}:${lineOf("HEAVY_BODY")}`,
  );

  const second = report().sort(
    (a, b) => Number(b["CPU Time:Total"]) - Number(a["CPU Time:Total"]),
  )[1];
  await gui.button("Next hottest line").click();
  await expect(gui.selected("Source").getByRole("gridcell").first()).toHaveText(
    `${second?.["Source Line"]}`,
  );
  expect(await linked()).toEqual(new Set([`${second?.["Source Line"]}`]));
  await gui.press("N");

  // The loop's jump goes back, and Enter follows it.
  const jump = gui
    .grid("Assembly")
    .getByRole("row")
    .filter({
      hasText: new RegExp(`^0x\\w+?${lineOf("HEAVY_LOOP")}.*j\\w+ 0x`),
      has: page.locator(".back"),
    })
    .last();
  const target = /j\w+ (0x\w+)/.exec((await jump.textContent()) ?? "")?.[1];
  await jump.click();
  await expect(gui.selected("Source")).toContainText("// HEAVY_LOOP");
  await expect(gui.grid("Assembly").locator(".chosen").first()).toBeAttached();
  await gui.press("Enter");
  await expect(gui.selected("Assembly").getByRole("gridcell").first()).toHaveText(target ?? "");
});

test("a copied result shows source only once its folder is added", async ({
  gui,
  page,
  scratch,
}) => {
  cpSync(join(gui.project.folder, "loops"), join(scratch.folder, "copy"), { recursive: true });
  await gui.open("result=copy&view=source", scratch);
  await expect(page.getByText("this result comes from elsewhere")).toBeVisible();
  await expect(gui.grid("Source")).not.toContainText("1000003");
  await gui.button("Add folder").click();
  await expect(gui.grid("Source")).toContainText("1000003");
});

test("a stripped program is named in place from a new search folder", async ({
  gui,
  page,
  scratch,
}) => {
  scratch.run("mkdir", "debug");
  scratch.build("loops.c", "debug/loops");
  scratch.run("strip", "debug/loops", "-o", "loops");
  scratch.tine("collect hotspots -q -r bare -- ./loops 3000");
  await gui.open("result=bare&view=source", scratch);
  await expect(page.getByText("There is no source")).toBeVisible();
  await expect(gui.selected("Assembly")).toBeVisible();

  await page.getByRole("main").getByRole("link", { name: "Symbols" }).click();
  await expect(gui.selected("Modules")).toContainText(/^loops.*stripped/);
  await page
    .getByRole("group", { name: "Binaries and debug files" })
    .getByRole("textbox")
    .fill(join(scratch.folder, "debug"));
  await gui.button("Resolve again").click();
  await expect(gui.grid("Modules").getByRole("row").nth(1)).toContainText(/^loops.*ok/);
  await gui.show("Bottom-up");
  await expect(gui.selected("bottom-up")).toContainText("nest");
});
