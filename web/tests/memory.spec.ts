import { join } from "node:path";

import { expect, test } from "./fixtures";
import { Project, ROOT } from "./project";

test("a leak leads to its stacks, above a graph of the heap", async ({ gui, page }) => {
  const project = new Project();
  project.tine(
    "collect memory-consumption -r heap",
    join(ROOT, "build/release/samples/leaky-cache"),
  );
  try {
    await gui.open("result=heap", project);
    // 100,000 answers of 500 bytes, less the 256 at most that the cache still held.
    await expect(page.getByRole("group", { name: "Leaked" })).toContainText("49.9 MB");
    const graph = page.getByRole("group", { name: "Heap in Use" });
    await expect(graph).toContainText("to 50.0 MB");
    await graph.locator("canvas").hover();
    await expect(page.getByRole("tooltip")).toContainText(/s · [\d.]+ [KM]B/);

    await page.getByRole("link", { name: "Show in Bottom-up" }).first().click();
    await gui.settled();
    expect((await gui.cells("bottom-up", "Function"))[0]).toEqual(["remember"]);
    await gui.choose("Level 1", "Memory Object");
    await expect(gui.grid("bottom-up")).toContainText(/leaky-cache.c:\d+/);
  } finally {
    await page.goto("about:blank");
    await project.remove();
  }
});
