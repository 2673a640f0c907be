import { spawn } from "node:child_process";
import { once } from "node:events";

import { expect, test } from "./fixtures";
import { TINE } from "./project";

test("a program is launched, paused, marked and stopped", async ({ gui, page, scratch }) => {
  scratch.build("service.c", "service");
  await gui.open("", scratch);
  await expect(page.getByText("There are no results in this folder")).toBeVisible();
  await page.getByLabel("Program and arguments").fill("./service 100 'a b'");
  await page.getByText("Knobs", { exact: true }).click();
  await page.getByLabel("Sampling interval").fill("2");
  await expect(page.locator(".command")).toContainText(
    /sampling-interval=2 .*\.\/service 100 'a b'$/,
  );
  expect(await gui.copied(() => gui.button("Copy the command").click())).toBe(
    await page.locator(".command").textContent(),
  );

  await gui.button("Start").click();
  const card = page.getByRole("region", { name: "Collection" });
  await expect(card.getByRole("group", { name: "Samples" })).toHaveText(/Samples[1-9]/);
  await gui.button("Mark").click();
  await expect(page.getByText("Marked this moment")).toBeVisible();
  await gui.button("Pause").click();
  await expect(card.getByRole("status")).toHaveText("Paused");
  await card.getByRole("link").click();
  await expect(page.getByText("This result is still being collected")).toBeVisible();
  await page.goBack();
  await gui.button("Resume").click();
  await expect(card.getByRole("status")).toHaveText("Collecting");
  await gui.button("Stop").click();

  const marks = page.getByRole("table", { name: "Marks" });
  await expect(marks).toBeVisible();
  expect((await gui.cells(marks, "Kind")).flat()).toEqual(["mark", "pause", "resume"]);
  await expect
    .poll(() => gui.pixels(page.locator(".overview canvas"), "--time-mark"))
    .toBeGreaterThan(10);
  await gui.show("Bottom-up");
  await gui.expectRows("bottom-up", scratch.rows("hotspots"));
  await gui.show("Compare");
  await expect(page.getByText("There is no other result to compare with")).toBeVisible();
});

test("a running process is attached to, and goes on afterwards", async ({ gui, page, scratch }) => {
  scratch.build("service.c", "service");
  const service = spawn("./service", ["100"], { cwd: scratch.folder });
  try {
    await once(service.stdout, "data");
    await gui.open("", scratch);
    await gui.button("Attach to a process").click();
    await page.getByLabel("Process", { exact: true }).fill("service 100");
    await page.getByRole("button", { name: new RegExp(`^${service.pid} `) }).click();
    await page.getByLabel("Duration").fill("0.5");
    await expect(page.locator(".command")).toContainText(`-target-pid ${service.pid}`);
    await gui.button("Start").click();
    await expect(page.getByRole("table", { name: "Top Hotspots" })).toContainText("service");
    expect([service.exitCode, service.signalCode]).toEqual([null, null]);
  } finally {
    service.kill();
  }
});

test("a mistake in the form or a failed start says what is wrong", async ({
  gui,
  page,
  scratch,
}) => {
  gui.expectedError = /status of 400/;
  await gui.open("", scratch);
  await gui.button("Whole system").click();
  await expect(page.locator(".command")).toContainText("-analyze-system");
  await page.getByLabel("Duration").fill("soon");
  await expect(page.getByRole("alert")).toContainText("soon");
  await page.getByLabel("Duration").fill("");

  await gui.button("Launch a program").click();
  await page.getByLabel("Program and arguments").fill("./absent");
  await gui.press("Enter");
  await expect(page.getByText("The collection failed")).toBeVisible();
  await expect(page.getByRole("log")).toContainText(/tine: .*absent/);
});

test("another machine is named in the form", async ({ gui, page, scratch }) => {
  await gui.open("", scratch);
  await page.getByLabel("Machine", { exact: true }).fill("me@far:2222");
  await gui.button("Attach to a process").click();
  await page.getByLabel("Process", { exact: true }).fill("nginx");
  await expect(page.locator(".command")).toContainText(
    "-target-system ssh:me@far:2222 -target-process nginx",
  );
});

test("the ranks of a job are compared and grouped", async ({ gui, page, scratch }) => {
  scratch.build("shares.c", "shares");
  for (const rank of [0, 1]) {
    const collect = [TINE, "collect", "hotspots", "-r", "run", "./shares", `0.${rank + 1}`];
    scratch.run("env", `PMI_RANK=${rank}`, "PMI_SIZE=2", ...collect);
  }
  await gui.open("result=run", scratch);
  const busiest = page.getByRole("table", { name: "Busiest Ranks" });
  expect((await gui.cells(busiest, "Rank")).flat()).toEqual(["1", "0"]);
  await expect(page.getByRole("table", { name: "Top Imbalances" })).toContainText("spin");
  await gui.open("result=run&view=bottom-up&group-by=rank", scratch);
  const rows = scratch.rows("hotspots", "-r", "run", "-group-by", "rank");
  await gui.expectRows("bottom-up", rows, "Rank");
});

test("the self-check lists what works here", async ({ gui, page, scratch }) => {
  await gui.open("", scratch);
  await gui.button("Run the self-check").click();
  await expect(page.locator(".offers > div", { hasText: /^hotspots/ }).first()).toContainText(
    "measured",
    {
      timeout: 90_000,
    },
  );
});
