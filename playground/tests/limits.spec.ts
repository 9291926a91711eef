// Checks that input near or above the engine's limits produces a result or an error with a source location. It must not
// crash the worker, whose stack is much smaller than the CLI's.

import { expect } from "@playwright/test";
import { test } from "./fixtures.ts";

const wrapInFunction = (text: string) => `int f(int a) {\n${text}\n}\n`;
const nestExpression = (prefix: string, suffix: string, depth: number) =>
  `${prefix.repeat(depth)}a${suffix.repeat(depth)}`;
const exponentialMacros = Array.from({ length: 40 }, (_, level) => `#define M${level + 1} M${level} M${level}\n`).join(
  "",
);

const REFUSED_INPUTS: [string, string | Uint8Array, string][] = [
  ["bomb.c", `${exponentialMacros}M40`, "more than 2000000 tokens"],
  ["self.c", '#include "self.c"\n', "more than 200 deep"],
  ["parentheses.c", wrapInFunction(`return ${nestExpression("(", ")", 100_000)};`), "more than 256 deep"],
  ["sum.c", wrapInFunction(`return ${nestExpression("a + ", "", 100_000)};`), "more than 256 deep"],
  ["array.c", "int a[1000000000];\nint f(int i) { return a[i] > 3; }", "the limit is 16777216"],
  ["binary.c", Uint8Array.from({ length: 4096 }, (_, index) => index), "not C source"],
];

const ACCEPTED_INPUTS: Record<string, string> = {
  "loop.c": wrapInFunction("while (a > 3) {} return a;"),
  "recursion.c": wrapInFunction("return a > 3 ? f(a) + 1 : 0;"),
  "parentheses.c": wrapInFunction(`return ${nestExpression("(", ")", 250)} > 3;`),
  "sum.c": wrapInFunction(`return ${nestExpression("1 ^ ", "", 250)} > 3;`),
  "blocks.c": wrapInFunction(`${"{".repeat(250)} return a > 3; ${"}".repeat(250)}`),
  "macros.c": `#define F(x) x\n${wrapInFunction(`return ${nestExpression("F(", ")", 199)} > 3;`)}`,
};

test("input that exceeds a limit is rejected with a source location", { tag: "@extended" }, async ({
  playground,
  page,
}) => {
  for (const [name, contents, reason] of REFUSED_INPUTS) {
    await playground.openFile(name, contents);
    await expect(page.getByRole("alert")).toContainText(new RegExp(`${name}:\\d+:\\d+.*${reason}`));
  }
});

test("empty, non-terminating and deeply nested code is analysed", async ({ playground, page }) => {
  await playground.openFile("empty.c", "");
  await expect(playground.panel).toContainText("No function yet");
  for (const [name, text] of Object.entries(ACCEPTED_INPUTS)) {
    await playground.openFile(name, text);
    await playground.waitForAnalysis();
    await expect(page.locator("footer"), name).toContainText("Analysed 1 function");
    await expect(playground.getScore("Coverage"), name).toContainText(/[1-9]\d* of \d+ covered/);
  }
});
