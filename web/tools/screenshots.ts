// The pictures of scripts/screenshots.
import { copyFileSync } from "node:fs";
import { join } from "node:path";

import { test } from "@playwright/test";

import { Gui } from "../tests/fixtures";
import { Project, ROOT } from "../tests/project";

test.use({ viewport: { width: 1360, height: 780 }, deviceScaleFactor: 2 });

test("screenshots", async ({ page }) => {
  const project = new Project();
  const gui = new Gui(page, project);
  async function save(name: string): Promise<void> {
    await gui.settled();
    await page.screenshot({ path: join(ROOT, "docs/images", name), animations: "disabled" });
  }
  try {
    for (const file of ["web/tools/pipeline.py", "build/release/samples/matrix"])
      copyFileSync(join(ROOT, file), join(project.folder, file.replace(/.*\//, "")));
    project.tine("collect threading -q -- python3-dbg pipeline.py");
    project.tine("collect hotspots -q -- ./matrix threaded 1536");

    await gui.open("result=r000tr&view=flame");
    await page.locator(".flame").hover({ position: { x: 90, y: 207 } });
    await save("flame-graph.png");

    await page.emulateMedia({ colorScheme: "dark" });
    await page.mouse.move(0, 0);
    await gui.open("result=r001hs&view=source");
    await save("source.png");
  } finally {
    await project.remove();
  }
});
