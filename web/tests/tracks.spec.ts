import { join } from "node:path";

import { expect, seconds, test } from "./fixtures";
import { ROOT } from "./project";

test("tasks and frames have lanes, a histogram and groups", async ({ gui, page }) => {
  const agents = join(ROOT, "build/release/agents");
  const linked = [`-I${ROOT}/include`, `-L${agents}`, `-Wl,-rpath,${agents}`, "-ltine"];
  const source = join(ROOT, "tests/workloads/annotated.c");
  gui.project.run("gcc", "-O2", "-g", "-pthread", source, ...linked, "-o", "annotated");
  gui.project.tine("collect hotspots -q -r marked -- ./annotated marks");

  await gui.open("result=marked&view=summary");
  const bars = await page
    .getByLabel(/^\d+ frames? of /)
    .evaluateAll((all) => all.map((bar) => parseInt(bar.ariaLabel ?? "")));
  expect(bars.reduce((sum, frames) => sum + frames)).toBe(10);

  const tracks = page.getByRole("group", { name: "Tracks" });
  for (const name of ["Frames: render", "Tasks: annotated", "Counter: bodies"])
    await expect(tracks).toContainText(name);
  const [seventh] = gui.project.rows("frames -r marked -filter frame=7");
  const summary = JSON.parse(gui.project.tine("report summary -r marked -format json"));
  const middle = Number(seventh?.Begin) + Number(seventh?.["Frame Time"]) / 2;
  const { x = 0, y = 0, width = 0 } = (await tracks.locator(".plot").boundingBox()) ?? {};
  await page.mouse.move(x + (width * middle) / summary.elapsed_time, y + 8);
  await expect(page.getByText("frame 7", { exact: true })).toBeVisible();

  await gui.open("result=marked&view=bottom-up&group-by=task");
  const [physics] = gui.project.rows("hotspots -r marked -group-by task -filter task=physics");
  await expect(page.getByRole("row").filter({ hasText: "physics" })).toContainText(
    seconds(Number(physics?.["CPU Time"])),
  );
});
