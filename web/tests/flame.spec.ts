import { expect, test } from "./fixtures";

test("a flame graph zooms, inverts and is searched", async ({ gui, page }) => {
  await gui.open("result=after&view=flame");
  const canvas = page.locator(".flame canvas");
  const { width } = (await canvas.boundingBox()) ?? { width: 0 };
  const at = (share: number, depth: number) => ({
    position: { x: share * width, y: 18 * depth + 9 },
  });
  const tooltip = page.getByRole("tooltip");
  const selected = page.getByLabel("Selected frame");

  // draw has three quarters of the width, and blend two thirds of that.
  await canvas.hover(at(0.74, 2));
  await expect(tooltip).toContainText(/^draw.*Total0.600s75.0%Self0s/);
  await canvas.hover(at(0.76, 2));
  await expect(tooltip).toContainText(/^parse.*Total0.200s25.0%Self0.100s12.5%/);
  await canvas.click(at(0.5, 2));
  await gui.settled();
  await canvas.hover(at(0.65, 3));
  await expect(tooltip).toContainText(/^blend/);
  await canvas.hover(at(0.99, 3));
  await expect(tooltip).toContainText(/^read.*Total0.200s/);

  await page.getByRole("searchbox").fill("READ");
  await expect(page.getByText("Matches")).toHaveText("Matches 0.200s 33.3%");
  await gui.button("Zoom out").first().click();
  await expect(page.getByText("Matches")).toHaveText("Matches 0.300s 37.5%");

  await page.getByRole("switch", { name: "Invert" }).check();
  await gui.settled();
  await gui.press("g", "ArrowDown", "ArrowRight");
  await expect(selected).toHaveText("0.300s 37.5% · read");
  await gui.press("Enter", "ArrowDown");
  await expect(selected).toHaveText("0.200s 25.0% · draw");
  await gui.press("m");
  await page.getByRole("menuitem", { name: "Drop stacks through it" }).click();
  await gui.show("Bottom-up");
  expect((await gui.cells("bottom-up", "CPU Time")).flat()).toEqual(["0.100s", "0.100s"]);
});
