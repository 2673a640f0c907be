import { pathToFileURL } from "node:url";

import { expect, type Gui, HOSTILE, test } from "./fixtures";

async function walk(gui: Gui) {
  const links = gui.page.getByRole("navigation").getByRole("link");
  for (const [index, title] of (await links.allTextContents()).entries()) {
    await gui.press(`${index + 1}`);
    await expect(gui.page.getByRole("region", { name: title, exact: true })).toBeVisible();
    await expect(gui.page.locator(".view [data-main], .view .empty").first()).toBeVisible();
    await expect(gui.page.locator("main :is(script, img, b:not(.histogram b))")).toHaveCount(0);
  }
}

test("every view opens by keyboard, for each kind of result and in both themes", async ({
  gui,
  page,
}) => {
  await page.emulateMedia({ colorScheme: "dark" });
  for (const result of ["callers", "waits"]) {
    await gui.open(`result=${result}&before=loops`);
    await expect(page.locator("html")).toHaveAttribute(
      "data-theme",
      result === "waits" ? "light" : "dark",
    );
    await walk(gui);
    await expect(page.getByRole("alert")).toHaveCount(0);
    await page.getByRole("button", { name: /^Use the .* theme/ }).click();
  }
  await gui.press("?");
  await expect(page.getByRole("dialog")).toContainText("Next and previous hottest line");
  await gui.press("Escape", "0");
  await expect(page.getByRole("table", { name: "Results" })).toBeVisible();
});

test("names that look like markup are text", async ({ gui, page }) => {
  await gui.open("view=project");
  await page.getByRole("link", { name: "<b>odd" }).click();
  await expect(page.getByRole("table", { name: "Top Hotspots" }).getByRole("link")).toHaveText(
    HOSTILE,
  );
  await walk(gui);
  await gui.show("Bottom-up");
  expect((await gui.cells("bottom-up", "Function")).flat()).toEqual(HOSTILE);
  await gui.press("g", "ArrowDown", "m");
  await page.getByRole("menuitem", { name: "Keep stacks through it" }).click();
  await expect.poll(() => gui.cells("bottom-up", "Function")).toEqual([[HOSTILE[1]]]);
});

test("empty and failed states say what to do", async ({ gui, page, scratch }) => {
  gui.expectedError = /status of 40[04]|ERR_CONNECTION/;
  await gui.open("result=loops&view=flame&time-filter=900:901");
  await walk(gui);
  await gui.show("Top-down");
  await gui.button("Clear the filters").click();
  await expect(gui.selected("top-down")).toContainText("Total");

  await gui.open("result=loops&view=bottom-up&group-by=functoin&window=x&row=?&lanes=all");
  await expect(page.locator(".view").getByRole("alert")).toContainText("function");
  await gui.open("result=absent");
  await page.getByRole("link", { name: "Choose another result" }).click();
  await expect(page.getByRole("table", { name: "Results" })).toBeVisible();

  scratch.import("one", ["main 1"]);
  await page.goto(await scratch.serve("one"));
  await expect(page.getByRole("table", { name: "Top Hotspots" })).toBeVisible();
  await scratch.stop();
  await gui.show("Bottom-up");
  await expect(page.getByRole("alert")).toContainText("run tine gui again");
});

test("an exported file works alone, with the same numbers", async ({ gui, page, scratch }) => {
  await gui.open("result=loops");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByTitle("Export the whole run").click(),
  ]);
  await download.saveAs(`${scratch.folder}/loops.html`);
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  const openFile = async (name: string) => {
    await page.goto(pathToFileURL(`${scratch.folder}/${name}.html`).href);
    await gui.settled();
  };

  await openFile("loops");
  await walk(gui);
  await gui.show("Bottom-up");
  await gui.expectRows("bottom-up", gui.project.rows("hotspots -r loops"));
  await gui.grid("bottom-up").getByText("nest", { exact: true }).dblclick();
  await expect(gui.selected("Source")).toContainText("// HEAVY_BODY");

  gui.project.tine(`export html -r after -o ${scratch.folder}/after.html`);
  await openFile("after");
  await gui.press("2", "g", "ArrowDown", "ArrowRight");
  expect((await gui.cells("bottom-up", "Function")).flat()).toEqual([
    "blend",
    "read",
    "draw",
    "parse",
    "parse",
  ]);
  await gui.press("3", "/", "l", "e");
  expect((await gui.cells("top-down", "Function Stack")).flat()).toEqual([
    "Total",
    "main",
    "draw",
    "blend",
  ]);
  await page.getByRole("searchbox").blur();
  await gui.press("4", "g", "ArrowDown", "ArrowDown", "ArrowRight", "Enter", "ArrowDown");
  await expect(page.getByLabel("Selected frame")).toHaveText("0.100s 12.5% · read");

  gui.project.tine(`export html -r <b>odd -o ${scratch.folder}/odd.html`);
  await openFile("odd");
  await walk(gui);
  await gui.show("Bottom-up");
  expect((await gui.cells("bottom-up", "Function")).flat()).toEqual(HOSTILE);
  expect(await gui.copied(() => gui.button("Copy CSV").click())).toContain(
    `\n"'=cmd|'calc'!A1,""x""",0.1,`,
  );
  expect(requests.filter((address) => !/^(file|data):/.test(address))).toEqual([]);
});
