import { expect, test } from "./fixtures";
import { Project, ROOT } from "./project";

test("an HPC summary draws each loop's widths, and leads to the loop", async ({ gui, page }) => {
  const project = new Project();
  try {
    project.tine(
      "collect hpc-performance -q --",
      `${ROOT}/build/release/samples/correlate`,
      "simd",
    );
    const [hottest] = project.rows("vectorization");
    await gui.open("result=r000hpc&view=summary", project);
    await expect(page.getByRole("group", { name: "Vector Code" })).toContainText("%");
    const row = page.getByRole("table", { name: "Top Loops" }).getByRole("row").nth(1);
    await expect(row.getByRole("img")).toHaveAccessibleName(/-bit (9\d|100)\.\d%/);
    await row.getByRole("link").click();
    await gui.settled();
    await expect(gui.grid("bottom-up")).toContainText(String(hottest?.Loop));
    await page.goto("about:blank");
  } finally {
    await project.remove();
  }
});
