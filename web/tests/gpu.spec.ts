import { join } from "node:path";

import { expect, test } from "./fixtures";
import { ROOT } from "./project";

test("a queue is a track whose commands show their host stacks", async ({ gui, page }) => {
  gui.project.run("cp", join(ROOT, "build/release/samples/matrix-opencl"), ".");
  gui.project.tine("collect gpu-hotspots -q -r device -- ./matrix-opencl batched 512");

  await gui.open("result=device&view=summary");
  await expect(page.getByText("Bound By")).toBeVisible();
  await expect(page.getByRole("row").filter({ hasText: "262144" })).toContainText("multiply");

  const tracks = page.getByRole("group", { name: "Tracks" });
  await expect(tracks).toContainText("Queue: 1, ");
  const launch = gui.project.rows("gpu-commands -r device").find((row) => row.Kind === "Kernel");
  const summary = JSON.parse(gui.project.tine("report summary -r device -format json"));
  const middle = (Number(launch?.["Started (us)"]) + Number(launch?.["Ended (us)"])) / 2e6;
  const { x = 0, y = 0, width = 0 } = (await tracks.locator(".plot").boundingBox()) ?? {};
  await page.mouse.move(x + (width * middle) / summary.elapsed_time, y + 8);
  await expect(page.getByRole("tooltip")).toContainText(/multiply[^]*launch[^]*batched/);
});
