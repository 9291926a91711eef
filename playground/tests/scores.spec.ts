// Checks that the page's scores equal the CLI's for generated, manually entered, imported and stored tests.

import { expect } from "@playwright/test";
import type { Report, Test } from "fencepost";
import { BRAKE_SOURCE, type Playground, pageUrl, readStoredFile, runCli, test, writeFiles } from "./fixtures.ts";

const COLUMNS = ["total", "met", "missed", "unknown", "justified", "proved", "raw", "adjusted"] as const;

type ScoreRow = Record<(typeof COLUMNS)[number] | "trapped", number>;

/** Parses the row `name` of `summary`, the CLI's output for `--format summary`. */
function parseScoreRow(summary: string, name: string): ScoreRow {
  const cells = new RegExp(`^ +${name} +(.*)$`, "m").exec(summary)?.[1]?.split(/ +/) ?? [];
  expect(cells, summary).toHaveLength(COLUMNS.length);
  const trapped = name === "mutation" ? Number(/(\d+) mutants? trapped/.exec(summary)?.[1] ?? 0) : 0;
  const values = COLUMNS.map((column, index) => [column, Number.parseFloat(cells[index] ?? "")]);
  return { ...Object.fromEntries(values), trapped };
}

/** Asserts that the page shows the counts and percentages of `row` as the score `title`. */
async function assertScore(playground: Playground, title: "Coverage" | "Mutation score", row: ScoreRow): Promise<void> {
  const [met, missed, proved] =
    title === "Coverage" ? ["covered", "uncovered", "infeasible"] : ["killed", "survived", "equivalent"];
  const counts = [
    `${row.trapped} trapped`,
    `${row.missed} ${missed}`,
    `${row.unknown} unknown`,
    `${row.proved} ${proved}`,
  ];
  const parts = [`${row.met - row.trapped} of ${row.total} ${met}`, ...counts.filter((text) => !text.startsWith("0 "))];
  const score = playground.getScore(title);
  await expect(score.locator("small")).toHaveText(parts.join(", "));
  await expect(score.locator("b")).toHaveText(`${row.adjusted}%`);
  await expect(score).toHaveAttribute("title", new RegExp(`^Raw: ${row.raw}% `));
}

/** Asserts that the CLI's mutation score for the downloaded CSV and JSON suites of `source` equals the page's. */
async function assertDownloadScores(playground: Playground, source: string): Promise<void> {
  for (const format of ["csv", "json"]) {
    const directory = writeFiles({ "unit.c": source, [`suite.${format}`]: await playground.downloadExport(format) });
    const summary = runCli(directory, "mutate", "unit.c", "--tests", `suite.${format}`, "--format", "summary");
    await assertScore(playground, "Mutation score", parseScoreRow(summary, "mutation"));
  }
}

async function downloadTests(playground: Playground): Promise<Test[]> {
  const report: Report = JSON.parse(String(await playground.downloadExport("json")));
  return report.functions.flatMap(({ tests }) => tests);
}

/** Replaces the open workspace with an example, and then restores it from its share link. */
async function reopenFromLink(playground: Playground): Promise<void> {
  const link = await playground.getShareLink();
  await playground.selectTile("Open", "Thermal derating");
  await expect(playground.editor).toContainText("SENSOR_MIN_C");
  await playground.page.goto(link);
  await expect(playground.getTextbox("Name of this work")).toHaveValue("unit.c");
}

const MIXED_SOURCE = `#include "absent.h"
static const int table[4] = {0, 0, 0, 0};
int look_up(unsigned char index) { if (index < 4) return table[index]; return 0; }
int is_full(unsigned char level) {
#ifdef SIMULATION
    level = 0;
#endif
    return level == 255;
}
void raise_alarm(void);
void run_task(unsigned char level) { for (;;) { if (level == 255) raise_alarm(); else if (level == 3) level = 4; } }
`;

test("scores equal the CLI's with a trapped mutant, a missing header and a non-terminating function", async ({
  playground,
  page,
}) => {
  const directory = writeFiles({ "unit.c": MIXED_SOURCE });
  await playground.openFile("unit.c", MIXED_SOURCE);
  await playground.selectView("Settings");
  await page.getByRole("checkbox", { name: /^mcdc Each/ }).uncheck();
  const flags = ["mutate", "unit.c", "--criterion", "mbvc"];
  const [trappedReport, missingHeaderReport, nonTerminatingReport] = (
    JSON.parse(runCli(directory, ...flags, "--format", "json")) as Report
  ).functions;
  expect(trappedReport?.mutants.map(({ status }) => status)).toContain("trapped");
  expect(missingHeaderReport?.mutants.map(({ cause }) => cause)).toContain("missing-header");
  expect(nonTerminatingReport?.mutants).toContainEqual(
    expect.objectContaining({ status: "unknown", cause: "no-return" }),
  );
  for (const name of ["look_up", "is_full", "run_task"]) {
    const summary = runCli(directory, ...flags, "--function", name, "--format", "summary");
    await page.getByRole("combobox", { name: "Function" }).selectOption(name);
    await assertScore(playground, "Coverage", parseScoreRow(summary, "mbvc"));
    await assertScore(playground, "Mutation score", parseScoreRow(summary, "mutation"));
  }
});

test("a manually entered test expects the computed outputs, and detects a call that only a mutant makes", async ({
  playground,
  page,
}) => {
  const source = "void trip(int);\nint count;\nvoid watch(int amps) { count++; if (amps > 200) trip(amps); }\n";
  await playground.openFile("unit.c", source);
  await playground.selectView("Tests");
  await page.getByRole("radio", { name: "My tests" }).check();
  await playground.clickButton("Add test");
  await playground.getTextbox("T1 amps").fill("200");
  await expect(playground.getScore("Mutation score")).toContainText("4 of 7 killed");
  await expect(playground.getTextbox("T1 expected count")).toHaveAttribute("placeholder", "1");
  expect(await downloadTests(playground)).toMatchObject([
    { strict: true, note: expect.stringContaining("not yet reviewed"), steps: [{ outputs: { count: "1" } }] },
  ]);
  await assertDownloadScores(playground, source);

  await playground.getTextbox("T1 expected count").fill("2");
  await expect(page.getByRole("alert")).toContainText("T1 fails");
  await expect(playground.getScore("Mutation score")).toContainText("0 of 7 killed");
});

test("an imported test retains its expected values and columns after an edit, a reload and a share link", async ({
  playground,
  page,
}) => {
  const rows = ["speed,armed,return,strict,info:owner", "119,1,,,Ada", "120,1,0,yes,Bo", "121,1,,,Cy"];
  await playground.openFile("unit.c", BRAKE_SOURCE);
  await playground.selectView("Tests");
  await playground.uploadFile("Import", "tests.csv", rows.join("\n"));
  await expect(playground.notice).toContainText("Imported 3 tests");
  await playground.getTextbox("T1 speed").fill("118");
  await playground.waitForSave();
  await page.reload();
  await reopenFromLink(playground);
  await playground.selectView("Tests");
  await expect(playground.getScore("Mutation score")).toContainText("4 of 7 killed");
  await expect(playground.getTextbox("T3 expected return")).toHaveAttribute("placeholder", "(1)");
  const tests = await downloadTests(playground);
  expect(tests.map(({ strict, extra, steps }) => [strict, extra, steps[0]?.outputs])).toEqual([
    [undefined, { owner: "Ada" }, {}],
    [true, { owner: "Bo" }, { return: "0" }],
    [undefined, { owner: "Cy" }, {}],
  ]);
  await assertDownloadScores(playground, BRAKE_SOURCE);

  await playground.clickButton("T3");
  await playground.clickButton("Expect the computed outputs");
  await expect(playground.getScore("Mutation score")).toContainText("6 of 7 killed");
  await assertDownloadScores(playground, BRAKE_SOURCE);
});

test("import and download preserve extra step keys and nested values", async ({ playground }) => {
  const steps = [{ inputs: { speed: "121", armed: "1" }, outputs: {}, extra: { rig: 2 } }];
  const extra = { review: { by: ["Ada"], score: 1.5, date: null } };
  await playground.openFile("unit.c", BRAKE_SOURCE);
  await playground.selectView("Tests");
  await playground.uploadFile(
    "Import",
    "tests.json",
    JSON.stringify({ functions: [{ name: "brake", tests: [{ steps, extra }] }] }),
  );
  await expect(playground.notice).toContainText("Imported 1 test");
  await playground.getTextbox("T1 expected return").fill("1");
  await reopenFromLink(playground);
  expect(await downloadTests(playground)).toMatchObject([
    { extra, steps: [{ outputs: { return: "1" }, extra: { rig: 2 } }] },
  ]);
});

test("a stored version 1 share link opens with its files, tests and ranges", async ({ playground, page }) => {
  await page.goto(pageUrl + String(readStoredFile("share-link-v1.txt")).trim());
  await expect(page.getByRole("navigation", { name: "Files" })).toContainText("limits.h");
  await playground.selectView("Tests");
  await expect(playground.getTextbox("T1 temp")).toHaveValue("81");
  await expect(playground.getTextbox("T2 expected return")).toHaveValue("0");
  await expect(playground.getScore("Mutation score")).toContainText(/[1-9]\d* of 14 killed/);
  await playground.selectView("Settings");
  await expect(playground.panel).toContainText("-40 ≤ temp ≤ 125");
});

test("assumed operations are grouped by contract, and are neither findings nor proofs", async ({
  playground,
  page,
}) => {
  const source =
    "int scale(const int *value, int is_raw)\n{\n    if (is_raw)\n        return *value;\n    return *value / 2;\n}\n";
  const directory = writeFiles({ "unit.c": source });
  const report: Report = JSON.parse(runCli(directory, "check", "unit.c", "--format", "json"));
  const checks = report.functions.flatMap(({ checks = [] }) => checks);
  const assumed = checks.filter(({ status }) => status === "assumed");
  const contracts = new Set(assumed.map(({ reason }) => reason));
  expect(assumed.length).toBeGreaterThan(contracts.size);
  await playground.openFile("unit.c", source);
  await playground.selectView("Checks");
  const safeCount = checks.filter(({ status }) => status === "safe").length;
  await expect(playground.panel).toContainText(`0 findings${safeCount} proved safe, ${assumed.length} assumed`);
  await expect(page.getByRole("region", { name: "Assumed" }).getByRole("listitem")).toHaveCount(contracts.size);
});
