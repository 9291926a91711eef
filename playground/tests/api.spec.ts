// Tests the stateless functions of the npm package, in a page.

import { expect, type Page } from "@playwright/test";
import { openPackagePage, test } from "./fixtures.ts";

declare const engine: typeof import("fencepost");

/** Loads the package into `page` as the global `engine`. */
async function loadPackage(page: Page): Promise<void> {
  await openPackagePage(page, "");
  await page.evaluate(
    'import("/pkg/fencepost.js").then(async (engine) => { await engine.default(); self.engine = engine })',
  );
}

test.beforeEach(({ page }) => loadPackage(page));

test("decodeFile returns the same text as FileReader", async ({ page }) => {
  const text = "int é; /* 温度 😀 */\r\n\0";
  const utf16 = Buffer.from(`\uFEFF${text}`, "utf16le");
  const files = [
    ...["", text, `\uFEFF${text}`, "\uFEFF", `\uFEFF\uFEFF${text}`].map((contents) => Buffer.from(contents)),
    utf16,
    Buffer.from(utf16).swap16(),
    utf16.subarray(2),
    Buffer.from("\uFEFFa\uD83Db\uDE00", "utf16le"),
    Buffer.from("/* 20 °C, café */", "latin1"),
    // Shift JIS, a truncated sequence, an encoded surrogate, an overlong sequence and truncated byte-order marks.
    ...["89b79378", "61f09f98", "eda08061", "c0af", "efbb", "ff"].map((hex) => Buffer.from(hex, "hex")),
  ];
  const results = await page.evaluate(
    (byteLists) =>
      Promise.all(
        byteLists.map(async (byteList) => {
          const [bytes, reader] = [new Uint8Array(byteList), new FileReader()];
          reader.readAsText(new Blob([bytes]));
          await new Promise((resolve) => reader.addEventListener("load", resolve));
          return { actual: engine.decodeFile(bytes), expected: reader.result };
        }),
      ),
    files.map((file) => [...file]),
  );
  expect(results.map(({ actual }) => actual)).toEqual(results.map(({ expected }) => expected));
});

// Chromium's `FileReader` drops that byte silently, unlike the CLI and the Encoding Standard.
test("decodeFile replaces the odd last byte of truncated UTF-16", { tag: "@extended" }, async ({ page }) => {
  expect(await page.evaluate(() => engine.decodeFile(new Uint8Array([0xff, 0xfe, 0x61, 0, 0x62])))).toBe("a\uFFFD");
});

test("decodeConditionLetter decodes each letter of a row and rejects other text", { tag: "@extended" }, async ({
  page,
}) => {
  expect(await page.evaluate(() => [..."TFtf-"].map((letter) => engine.decodeConditionLetter(letter)))).toEqual([
    { role: "decisive", value: true },
    { role: "decisive", value: false },
    { role: "masked", value: true },
    { role: "masked", value: false },
    { role: "skipped" },
  ]);
  for (const text of ["", "x", "TT"]) {
    await expect(page.evaluate((letter) => engine.decodeConditionLetter(letter), text)).rejects.toThrow(/`letter`/);
  }
});

test("getComputedOutputs prefers the actual outputs to the expected outputs", { tag: "@extended" }, async ({
  page,
}) => {
  const step = { inputs: {}, outputs: { return: "1" } };
  const steps = [step, { ...step, actual: { return: "0", count: "2" } }];
  expect(await page.evaluate((list) => list.map((item) => engine.getComputedOutputs(item)), steps)).toEqual([
    { return: "1" },
    { return: "0", count: "2" },
  ]);
});

test("isSourceFile accepts only the extension .c, in either case", { tag: "@extended" }, async ({ page }) => {
  const paths = ["a.c", "src/MAIN.C", "a.h", "a.inc", "a.c/b", "c"];
  expect(await page.evaluate((list) => list.filter(engine.isSourceFile), paths)).toEqual(["a.c", "src/MAIN.C"]);
});

test("the catalogue lists the categories in ascending order of severity", { tag: "@extended" }, async ({ page }) => {
  const expected = ["met", "proved", "justified", "assumed", "unknown", "missed"];
  expect(await page.evaluate(() => engine.catalogue().categories)).toEqual(expected);
});
