// Tests of the editor and of each results view.

import { expect, type Page } from "@playwright/test";
import { BRAKE_SOURCE, test } from "./fixtures.ts";

/** Replaces each later `request` to a worker with the value of `expression`, or withholds it if that is undefined. */
async function interceptRequests(page: Page, expression: string): Promise<void> {
  await page.evaluate(`self.postRequest ??= Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (request) {
      const replacement = ${expression};
      if (replacement) postRequest.call(this, replacement);
    }; 0`);
}

test("an edit updates the decorations, the number line and the masking tree", async ({ playground, page }) => {
  await playground.replaceSource(BRAKE_SOURCE);
  await expect(page.locator(".cm-content .mark.met").first()).toHaveText("speed > 120");
  await expect(page.locator(".number-line li")).toContainText(["speed = 119", "speed = 120", "speed = 121"]);
  await expect(page.getByRole("region", { name: "Decision tree" })).toContainText("armedmust be true");
  await playground.replaceSource(BRAKE_SOURCE.replace("int speed", "unsigned char speed").replace("> 120", "== 255"));
  await expect(page.locator(".number-line li").last()).toContainText("infeasible");
  await expect(page.locator(".cm-content .mark.proved")).toHaveText("speed == 255");
});

test("an error is underlined, and the previous results are marked as stale", async ({ playground, page }) => {
  await playground.replaceSource(BRAKE_SOURCE.replace("return speed", "/* 🙂 */ return sped"));
  await expect(page.locator(".cm-lintRange-error")).toHaveText("sped");
  await expect(page.getByRole("alert")).toContainText("charger.c:3:20");
  await playground.replaceSource(BRAKE_SOURCE);
  await expect(playground.getScore("Coverage")).toContainText("100%");
  await playground.replaceSource(`#error stop\n${BRAKE_SOURCE}`);
  await expect(page.getByText("Out of date")).toBeVisible();
  await expect(page.locator(".cm-content .mark")).toHaveCount(0);
});

test("editing or pasting tests updates the scores, and adding a witness kills a surviving mutant", async ({
  playground,
  page,
}) => {
  await playground.replaceSource(BRAKE_SOURCE);
  await playground.selectView("Tests");
  await page.getByRole("radio", { name: "My tests" }).check();
  await playground.clickButton("Add test");
  await playground.pasteText("T1 speed", "armed\tspeed\r\n1\t119\r\n1\t120\r\n0\t121\r\n");
  await expect(playground.getScore("Mutation score")).toContainText("6 of 7 killed");

  await playground.getTextbox("T3 speed").fill("fast");
  await expect(page.getByRole("alert")).toContainText("fast");
  await expect(playground.getTextbox("T3 speed")).toBeFocused();
  await playground.getTextbox("T3 speed").fill("0x79");
  await playground.getTextbox("T1 expected return").fill("1");
  await expect(page.getByRole("alert")).toContainText("T1 fails");
  await playground.getTextbox("T1 expected return").fill("0");
  await expect(page.locator(".on-path")).toContainText(["return speed"]);

  await playground.selectView("Mutants");
  await expect(page.locator(".diff .added")).toHaveText(/return speed > 120 \+ 1 && armed;/);
  await playground.clickButton("Add the killing test");
  await expect(playground.getScore("Mutation score")).toContainText("7 of 7 killed");
  await expect(page.getByRole("row", { name: "120 + 1" }).getByRole("img", { name: "kills" })).toHaveCount(1);

  await playground.selectView("Tests");
  await playground.clickButton("Clear");
  await playground.clickButton("Undo");
  await expect(playground.getTextbox("T4 speed")).toHaveValue("121");
});

test("a long file opens at its first function, and selecting a function scrolls to it", async ({
  playground,
  page,
}) => {
  const blankLines = "\n".repeat(80);
  await playground.openFile(
    "long.c",
    `${blankLines}${BRAKE_SOURCE}${blankLines}int cold(int celsius) { return celsius < 4; }`,
  );
  await expect(playground.editor.getByText("brake")).toBeInViewport();
  await page.getByRole("combobox", { name: "Function" }).selectOption("cold");
  await expect(playground.editor.getByText("cold")).toBeInViewport();
  await expect(page.locator(".number-line")).toContainText("celsius = 3");
});

test("the Compare view scores the suites of two settings", async ({ playground, page }) => {
  await playground.replaceSource("int f(int x) { int big = x > 3; return 0; }");
  await playground.selectView("Compare");
  await page.getByRole("radio", { name: "Oracles" }).check();
  await expect(page.getByRole("region", { name: "Chart" })).toContainText(/A.*0 killed.*B100% 7 killed/);
  await expect(playground.panel.getByRole("row")).toHaveCount(8);
});

test("ranges, preconditions, macros and the target are passed to the engine", async ({ playground, page }) => {
  const coverage = playground.getScore("Coverage");
  await playground.replaceSource("#ifndef TOP\n#define TOP 32767\n#endif\nint f(int x) { return x > TOP; }");
  await playground.selectView("Settings");
  await page.getByRole("checkbox", { name: /^mcdc Each/ }).uncheck();
  await expect(coverage).toContainText("3 of 3 covered");
  await page.getByRole("combobox", { name: "Target" }).selectOption("avr");
  await expect(coverage).toContainText("2 of 3 covered");
  await page.getByLabel("Macros", { exact: true }).fill("TOP=10");
  await page.keyboard.press("Enter");
  await expect(coverage).toContainText("3 of 3 covered");
  for (const [field, value] of Object.entries({ Input: "x", Least: "0", Greatest: "10" })) {
    await page.getByLabel(field, { exact: true }).fill(value);
  }
  await playground.clickButton("Add range");
  await expect(coverage).toContainText("2 of 3 covered");
  await page.getByLabel("C expression").fill("x != 9");
  await playground.clickButton("Add precondition");
  await expect(coverage).toContainText("1 of 3 covered");
});

test("a float tolerance and a range for every function are passed to the engine", async ({ playground, page }) => {
  const coverage = playground.getScore("Coverage");
  await playground.replaceSource("int f(float x) { return x > 1.0f; }");
  await playground.selectView("Settings");
  await page.getByRole("checkbox", { name: /^mcdc Each/ }).uncheck();
  await page.getByRole("checkbox", { name: "every function" }).check();
  for (const [field, value] of Object.entries({ Input: "x", Least: "1.25", Greatest: "9" })) {
    await page.getByLabel(field, { exact: true }).fill(value);
  }
  await playground.clickButton("Add range");
  await expect(playground.panel).toContainText("every function: 1.25 ≤ x ≤ 9");
  await expect(coverage).toContainText("0 of 3 covered");
  for (const [tolerance, coveredCount] of [
    ["0.5", 1],
    ["", 0],
  ] as const) {
    await page.getByLabel("Float tolerance").fill(tolerance);
    await page.keyboard.press("Enter");
    await expect(coverage).toContainText(`${coveredCount} of 3 covered`);
  }
});

test("checks find a division by zero", async ({ playground }) => {
  await playground.replaceSource("unsigned mean(unsigned sum, unsigned n) { return sum / n; }");
  await playground.selectView("Checks");
  await expect(playground.panel).toContainText("division-by-zero");
  await expect(playground.panel).toContainText("n = 0");
});

test("an analysis can be restarted after a stop or a worker crash", async ({ playground, page }) => {
  // Simulates an unresponsive worker.
  await interceptRequests(page, "undefined");
  await playground.replaceSource(BRAKE_SOURCE);
  await playground.clickButton("Stop");
  await expect(page.locator("footer")).toContainText("Stopped");
  await interceptRequests(page, "request");
  await playground.clickButton("Run again");
  await expect(playground.getScore("Mutation score")).toContainText("7 of 7 killed");

  // Causes an exception in the worker, in a call of the WASM module with a `path` that is no string.
  await interceptRequests(page, 'request.kind === "write" ? { kind: "remove", path: null } : request');
  await playground.replaceSource(BRAKE_SOURCE.replace("120", "130"));
  await expect(page.getByRole("alert")).toContainText("The engine crashed");
  await interceptRequests(page, "request");
  await playground.clickButton("Run again");
  await expect(page.locator(".number-line")).toContainText("speed = 131");
});

test("tests with pointer values, data sent to a stub, and a reset can be edited", async ({ playground, page }) => {
  await playground.replaceSource(`
    unsigned char buffer[4], *cursor;
    struct message { unsigned char *bytes; };
    void send(struct message *message);
    _Noreturn void reset_system(void);
    void flush(int level)
    {
        if (cursor == buffer + 3) reset_system();
        unsigned char is_high = level > 9;
        struct message message = {&is_high};
        send(&message);
    }`);
  await playground.selectView("Tests");
  await expect(playground.getTextbox("T1 expected #noreturn")).toBeVisible();
  await playground.clickButton("Add test");
  await playground.waitForAnalysis();
  await expect(playground.getScore("Coverage")).toContainText("100%");
  await expect(playground.getScore("Mutation score")).toContainText("8 of 8 killed");
  await expect(page.getByRole("alert")).toHaveCount(0);

  const row = page.locator(".test-table tr.selected");
  const cursorCell = row.getByRole("textbox", { name: /^T\d+ cursor$/ });
  const endingCell = row.getByRole("textbox", { name: "expected #noreturn" });
  await cursorCell.fill("&buffer[3]");
  await expect(endingCell).toHaveAttribute("placeholder", "1");
  await cursorCell.fill("&buffer[9]");
  await expect(page.getByRole("alert")).toContainText("&buffer[9]");
  await cursorCell.fill("buffer");
  await expect(endingCell).toHaveAttribute("placeholder", "0");
});

test("the masking tree names a skipped cause, and states a requirement on the operand of a negation", async ({
  playground,
  page,
}) => {
  const tree = page.getByRole("region", { name: "Decision tree" });
  await playground.replaceSource("int f(int hot, int forced) { return hot && !forced; }");
  await expect(tree).toHaveText("&&hot!forcedmust be false");
  await playground.startUserTests();
  await playground.getTextbox("T1 forced").fill("1");
  await playground.selectView("Coverage");
  await playground.clickButton(/^T1 f/);
  await expect(tree).toHaveText("&&hotfalse, masked!masks itforcedskipped");
});

test("Stop ends a comparison, finished functions are kept, and an empty editor has no results", async ({
  playground,
  page,
}) => {
  const footer = page.locator("footer");
  const functionList = page.getByRole("combobox", { name: "Function" });
  // Simulates slow analyses, by withholding the requests for which `condition` is true.
  const withholdRequests = (condition: string) => interceptRequests(page, `(${condition}) ? undefined : request`);
  await withholdRequests('["slow1", "slow2", "slow3", "slow4"].includes(request.label)');
  const names = ["first", "slow1", "second", "slow2", "slow3", "slow4", "last"];
  await playground.replaceSource(names.map((name) => `int ${name}(int x) { return x > 3; }`).join("\n"));
  // Only a second worker can reach `second`.
  await expect(footer).toContainText("2 of 7 functions");
  await withholdRequests('request.label !== "last" && ["run", "analyse"].includes(request.kind)');
  await functionList.selectOption("last");
  await expect(footer).toContainText("3 of 7 functions");

  await withholdRequests("true");
  await playground.selectView("Compare");
  await playground.clickButton("Stop");
  await expect(playground.panel).toContainText("The analysis for this view did not finish");
  await expect.poll(() => page.workers().length).toBe(0);
  await withholdRequests("false");
  await playground.clickButton("Continue");
  await expect(page.getByRole("region", { name: "Chart" })).toBeVisible();
  await expect(footer).toContainText("Stopped after 3 of 7");

  await playground.selectView("Checks");
  await playground.editor.press("ControlOrMeta+a");
  await page.keyboard.press("Delete");
  await expect(playground.panel).toHaveText(/^No function yet[^…]*$/);
  await expect(playground.getScore("Coverage")).toBeHidden();
});

test("in a small window, a bad range is reported in sight and a lesson's code is not cut to a few lines", async ({
  playground,
  page,
}) => {
  await page.setViewportSize({ width: 1024, height: 700 });
  await playground.selectView("Settings");
  for (const [field, value] of Object.entries({ Input: "celsius", Least: "9", Greatest: "1" }))
    await page.getByLabel(field, { exact: true }).fill(value);
  await playground.clickButton("Add range");
  await expect(page.getByRole("alert").filter({ hasText: "is empty" })).toBeInViewport({ ratio: 1 });
  await playground.selectTile("Course", "3. What no test can do");
  await expect(playground.editor.getByText("return 0;")).toBeInViewport();
  await expect(page.getByRole("tab", { name: "Settings" })).toBeInViewport({ ratio: 1 });
});
