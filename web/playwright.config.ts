import { execFileSync } from "node:child_process";

import { defineConfig } from "@playwright/test";

const chromium =
  process.env.CHROMIUM ??
  execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

export default defineConfig({
  projects: [
    { name: "tests", testDir: "tests" },
    { name: "tools", testDir: "tools", testMatch: "*.ts" },
  ],
  outputDir: "../build/web-tests",
  // The tests share results, and collections need CPUs to themselves.
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  forbidOnly: true,
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 810 },
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    // Without a GPU, Chromium would emulate one, which is slower than doing without.
    launchOptions: { executablePath: chromium, args: ["--disable-gpu"] },
  },
});
