// Tests of whole projects: the configuration, compilation databases, C tests, gates and the Project view.

import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { BRAKE_SOURCE, runCli, test, writeFiles } from "./fixtures.ts";

const CONFIG = `# Reviewed by Ada.
compile-commands = "build/compile_commands.json"
criteria = ["decision", "bvc"] # See the plan.

[functions.hot]
ranges = { celsius = [-40, 125] }

[functions.store]
outputs = ["return"]

[[justify]]
function = "store"
condition = "level > 9"
reason = "Only logged; see SYS-41."
`;

/** The database was written on another machine. */
const DATABASE = ["hot.c", "store.c"].map((name) => ({
  directory: "C:\\work\\firmware\\build",
  file: `..\\src\\${name}`,
  command: `arm-none-eabi-gcc.exe -I..\\Inc -DMARGIN=2 -c ..\\src\\${name}`,
}));

const PROJECT_FILES = {
  "firmware/fencepost.toml": CONFIG,
  "firmware/build/compile_commands.json": JSON.stringify(DATABASE),
  "firmware/inc/top.h": "#define TOP 77\n",
  "firmware/src/hot.c": '#include "top.h"\nint hot(int celsius) { return celsius > TOP + MARGIN; }\n',
  "firmware/src/store.c": "int logged;\nint store(int level) { logged = level > 9; return 0; }\n",
  "firmware/src/unbuilt.c": "#error not in the database\n",
};

const HOT_SOURCE = '#include "top.h"\nint hot(int celsius) { return celsius > TOP; }\n';

test("a configured project has the CLI's report, and settings are written to its configuration", async ({
  playground,
  page,
}) => {
  const directory = `${writeFiles(PROJECT_FILES)}/firmware`;
  const expectCliReport = async () =>
    expect(String(await playground.downloadExport("json"))).toBe(runCli(directory, "mutate", "--format", "json"));
  await playground.dropFiles(directory);
  await expect(page.locator(".number-line")).toContainText("celsius = 80");
  await expect(page.locator("footer")).toContainText("arm-none-eabi");
  await expectCliReport();
  await page.getByRole("combobox", { name: "Function" }).selectOption("store");
  await expect(playground.getScore("Mutation score")).toContainText("7 justified");

  await playground.selectView("Settings");
  await page.getByRole("checkbox", { name: /^mcdc Each/ }).check();
  await playground.clickButton(/^Remove hot/);
  await page.getByLabel("C expression").fill("level != 3");
  await playground.clickButton("Add precondition");
  const config = String(await playground.downloadExport("fencepost.toml"));
  expect(config).toMatch(/^# Reviewed by Ada\..*"mcdc"\] # See the plan\..*preconditions = \["level != 3"\]/s);
  expect(config).not.toContain("functions.hot");
  writeFiles({ "firmware/fencepost.toml": config });
  await expectCliReport();

  await page.getByRole("combobox", { name: "File" }).selectOption("fencepost.toml");
  await playground.replaceSource(CONFIG.replace("criteria", "critera"));
  await expect(page.getByRole("alert")).toContainText(/fencepost\.toml:3:1.*criteria/);
  await playground.replaceSource(CONFIG);
  await expect(page.getByRole("checkbox", { name: /^mcdc Each/ })).not.toBeChecked();
});

test("a missing header is added from disk, saved settings give the CLI the same report, and C tests build with their printed command", async ({
  playground,
  page,
}) => {
  const files = {
    "src/hot.c": HOT_SOURCE.replace("\n", '\n#include "low.h"\n').replace("TOP", "TOP + LOW"),
    "inc/top.h": "#define TOP 77\n",
  };
  const directory = writeFiles({ ...files, "low.h": "#define LOW 1\n" });
  await playground.openProject(files);
  await expect(page.locator("body")).toContainText("LOW");
  await playground.panel.getByText(/\d+ warning/).click();
  await expect(playground.panel).toContainText("drop it on the page, or list its directory in “Include directories”");
  await playground.clickButton("New file");
  await page.getByLabel("Add from disk").setInputFiles(`${directory}/low.h`);
  await expect(page.locator(".number-line")).toContainText("celsius = 79");

  await playground.selectView("Settings");
  await page.getByRole("checkbox", { name: /^mcdc Each/ }).uncheck();
  writeFiles({ "fencepost.toml": await playground.downloadExport("fencepost.toml") });
  expect(String(await playground.downloadExport("json"))).toBe(runCli(directory, "mutate", "--format", "json"));

  const program = String(await playground.downloadExport("c"));
  const command = /gcc .*/.exec(program)?.[0] ?? "";
  expect(command).toMatch(/-I ?inc/);
  writeFiles({ "THIS_FILE.c": program });
  execSync(command, { cwd: directory });
  execSync("./a.out", { cwd: directory });
});

test("dropped Unity tests are measured like the CLI's", async ({ playground, page }) => {
  const directory = writeFiles({
    "brake.c": BRAKE_SOURCE,
    "test_brake.c": `#include "unity.h"
      int brake(int speed, int armed);
      void test_fast(void) { TEST_ASSERT_EQUAL(1, brake(121, 1)); }
      void test_wrong(void) { TEST_ASSERT_EQUAL(1, brake(120, 1)); }`,
  });
  await playground.openFile("brake.c", BRAKE_SOURCE);
  await playground.dropFiles(`${directory}/test_brake.c`);
  await expect(page.locator(".summary")).toContainText("2 C tests");
  await playground.clickButton("✕ 1 failing test");
  await expect(page.getByRole("region", { name: "C tests" }).getByRole("listitem")).toContainText([
    "test_wrong",
    "test_fast",
  ]);
  const report = String(await playground.downloadExport("json"));
  expect(() => runCli(directory, "mutate", "brake.c", "--tests", "test_brake.c", "--format", "json")).toThrow(
    expect.objectContaining({ status: 1, stdout: report }),
  );
});

test("the Project view lists every file by need of attention, and applies the gates", async ({ playground, page }) => {
  await playground.openProject({
    "a.c": BRAKE_SOURCE,
    "b.c":
      "int ok(int x) { return x > 1; }\nint weak(int x) { int big = x > 3 && x < 9; return x == 5 ? big : x > 0 && 0; }\n",
  });
  await playground.selectView("Settings");
  for (const [field, value] of Object.entries({ Input: "speed", Least: "0", Greatest: "300" }))
    await page.getByLabel(field, { exact: true }).fill(value);
  await playground.clickButton("Add range");
  await page.getByRole("checkbox", { name: "every function" }).check();
  for (const [field, value] of Object.entries({ Input: "armed", Least: "0", Greatest: "1" }))
    await page.getByLabel(field, { exact: true }).fill(value);
  await playground.clickButton("Add range");
  await page.getByLabel("Minimum scores").fill("mcdc=100");

  // The ranges name a function and an input that b.c lacks.
  await playground.clickButton("b.c");
  await page.getByRole("combobox", { name: "Function" }).selectOption("weak");
  await playground.startUserTests();
  await playground.selectView("Project");
  await expect(page.getByRole("rowheader")).toHaveText(["All files", "b.c", "weak", "ok", "a.c", "brake"]);
  await expect(page.getByRole("region", { name: "Gates" })).toContainText(
    /The gates fail.*mcdc is \d+\.\d%, below 100%/,
  );
  await playground.clickButton("brake");
  await expect(page.locator(".number-line")).toContainText("speed = 121");
});

test("an exported suite under the configured paths is not analysed, as in the CLI", async ({ playground }) => {
  const files = { "fencepost.toml": 'paths = ["."]\n', "brake.c": BRAKE_SOURCE };
  const directory = writeFiles(files);
  runCli(directory, "gen", "-o", "test_brake.c");
  await playground.openProject({ ...files, "test_brake.c": readFileSync(`${directory}/test_brake.c`) });
  expect(String(await playground.downloadExport("json"))).toBe(runCli(directory, "mutate", "--format", "json"));
});

test("the gates have the CLI's result for reviewed tests, and for a criterion with no goals", async ({
  playground,
  page,
}) => {
  const files = {
    "fencepost.toml": 'paths = ["both.c"]\ncriteria = ["bvc", "mcdc"]\n',
    "both.c": "int both(int a, int b) { return a && b; }\n",
    // A review covers the values as they are written, which a report normalises.
    "both.csv": "id,a,b,return\nt1,0x10,1,1\nt2,0,1,0\nt3,1,0,0\n",
  };
  const directory = writeFiles(files);
  runCli(directory, "accept", "--tests", "both.csv", "--yes");
  const runGates = (gates: string) => runCli(directory, "mutate", "--tests", "both.csv", "--fail-under", gates);
  const expectGates = async (gates: string, expectedText: string) => {
    await playground.selectView("Settings");
    await page.getByLabel("Minimum scores").fill(gates);
    await playground.selectView("Project");
    await expect(page.getByRole("region", { name: "Gates" })).toContainText(expectedText);
  };
  await playground.openProject(files);
  await playground.selectView("Tests");
  await playground.uploadFile("Import", "both.csv", readFileSync(`${directory}/both.csv`));
  await playground.expectColumn("a", ["0x10", "0", "1"]);
  const gates = "reviewed=100,bvc=100,mutation=100,100";
  runGates(gates);
  await expectGates(gates, "The gates pass");

  await playground.selectView("Tests");
  await playground.getTextbox("T1 a").fill("2");
  writeFiles({ "both.csv": await playground.downloadExport("csv") });
  const message = "failed: 2 of 3 tests are reviewed, below 100%";
  expect(() => runGates(gates)).toThrow(message);
  await expectGates(gates, message);
  const errorMessage = "this run measures only bvc, mcdc, mutation, reviewed";
  expect(() => runGates("mbvc=1")).toThrow(errorMessage);
  await expectGates("mbvc=1", errorMessage);
});
