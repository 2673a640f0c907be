import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";

import { expect, test } from "./fixtures";
import { ROOT, TINE } from "./project";

const PMU = "sys/bus/event_source/devices/armv8_pmuv3_0";
/** A synthetic Neoverse V2, with 8 slots a cycle. A rate is type, config, rate and time counted. */
const MACHINE = {
  "sys/devices/system/cpu/cpu0/regs/identification/midr_el1": "0x410fd4f0",
  [`${PMU}/type`]: "4",
  [`${PMU}/cpus`]: "0-4095",
  [`${PMU}/format/event`]: "config:0-15",
  rates: [
    ["0 0 1", "0 1 2"], // Cycles and instructions.
    ["4 58 2", "4 59 2", "4 16 0.0000001"], // Nothing is mispredicted.
    ["4 61 4.8", "4 62 1.2", "4 63 6"], // Stalled slots: back end, front end, both.
    ["4 36 0.6", "4 16389 0.45"], // Stalled cycles, and those on memory.
  ]
    .flat()
    .map((line) => `${line} 1\n`)
    .join(""),
};

test("the top-down tree is drawn to scale, and functions have its figures", async ({
  gui,
  page,
  scratch,
}) => {
  for (const [name, text] of Object.entries(MACHINE)) {
    mkdirSync(dirname(join(scratch.folder, name)), { recursive: true });
    scratch.write(name, text);
  }
  scratch.build("shares.c", "shares");
  const shim = `${ROOT}/tests/workloads/fake_pmu.c`;
  scratch.run("gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", shim, "-o", "shim.so");
  const settings = ["TINE_PMU_ROOT=.", "FAKE_PMU=.", "LD_PRELOAD=./shim.so"];
  scratch.run("env", ...settings, TINE, ..."collect uarch-exploration -- ./shares 0.4".split(" "));

  await gui.open("result=r000ue&view=summary", scratch);
  const part = (name: string) => page.getByRole("img", { name: new RegExp(`^${name}:`) });
  const width = async (name: string) => (await part(name).boundingBox())?.width ?? 0;
  await expect(part("Back-End Bound")).toHaveAccessibleName(/(59\.\d|60\.\d)% of pipeline slots/);
  await expect(part("Memory Bound")).toHaveClass(/high/);
  await expect(part("Retiring")).not.toHaveClass(/high/);
  expect((await width("Back-End Bound")) / (await width("Retiring"))).toBeCloseTo(60 / 25, 1);
  expect((await width("Memory Bound")) / (await width("Back-End Bound"))).toBeCloseTo(0.75, 1);
  await expect(page.getByRole("group", { name: "CPI Rate" })).toContainText(/0\.(49|5)/);

  await gui.show("Bottom-up");
  await expect(page.getByRole("columnheader", { name: "Retiring", exact: true })).toBeVisible();
  await expect(page.getByRole("columnheader", { name: /Hardware Event Count/ })).toHaveCount(0);
});
