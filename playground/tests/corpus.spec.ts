// Checks that the WebAssembly engine and the CLI produce the same JSON report for the corpus files.

import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "@playwright/test";
import type { Report } from "fencepost";
import { repositoryRoot, runCli, test } from "./fixtures.ts";

const corpusDirectory = join(repositoryRoot, "corpus");
/** These units take minutes in a development build. The others of `hard` use the same procedures. */
const SLOW_UNITS = /^(can_id|closest_approach|rtc_calendar|torque_map)/;
const units = readdirSync(corpusDirectory, { recursive: true, withFileTypes: true }).filter(
  ({ name }) => name.endsWith(".c") && (process.env.EXTENDED_TESTS || !SLOW_UNITS.test(name)),
);

function expectCliReport(report: Report, directory: string, name: string): void {
  expect(report.functions.length, name).toBeGreaterThan(0);
  expect(report, name).toEqual(JSON.parse(runCli(directory, "mutate", name, "--format", "json")));
}

for (const directory of new Set(units.map((unit) => unit.parentPath))) {
  const title = `reports equal the CLI reports in ${directory.slice(repositoryRoot.length)}`;
  const names = units.filter((unit) => unit.parentPath === directory).map((unit) => unit.name);

  test(`the package's ${title}`, { tag: "@extended" }, async () => {
    const { Project } = await import(`${repositoryRoot}wasm/node.js`);
    for (const name of names) {
      const project = new Project();
      project.write(name, readFileSync(join(directory, name)));
      const run = project.compile({ units: [{ path: name }] }, { command: "mutate" });
      expectCliReport(run.report(), directory, name);
      run.free();
    }
  });

  // The page takes ten times as long, as it starts a new engine for each file.
  if (basename(directory) !== "plain" && !process.env.EXTENDED_TESTS) continue;
  test(`the page's ${title}`, async ({ playground, page }) => {
    for (const name of names) {
      await playground.openFile(name, readFileSync(join(directory, name)));
      // The download runs its own analysis. Stopping the live one, if it still runs, halves the page's work.
      await page
        .locator("footer .toolbar button")
        .evaluateAll((buttons) => (buttons[0] as HTMLElement | undefined)?.click());
      expectCliReport(JSON.parse(String(await playground.downloadExport("json"))), directory, name);
    }
  });
}
