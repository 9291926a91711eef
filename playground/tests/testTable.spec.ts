// Tests of the user's tests: pasting, importing, storing them per function, repairing them, and keyboard input.

import { expect } from "@playwright/test";
import { BRAKE_SOURCE, readStoredFile, test } from "./fixtures.ts";

const HEATER_SOURCE = "int heat(double celsius, int armed) { return celsius > 18.5 && armed; }\n";

test("pasted cells keep their positions, and are read like imported ones", async ({ playground }) => {
  await playground.openFile("unit.c", HEATER_SOURCE);
  await playground.startUserTests();
  await playground.pasteText("T1 celsius", "1\t7\r\n2\t8\r\n3\t9\r\n");
  await playground.expectColumn("armed", ["7", "8", "9"]);
  await playground.pasteText("T1 celsius", "18,5\r\n\r\n-0,25\r\n");
  await playground.expectColumn("celsius", ["18.5", "", "-0.25"]);
  await playground.pasteText("T1 celsius", "celsius\n\n19,5\n");
  await playground.expectColumn("celsius", ["", "19.5", "-0.25"]);
  await playground.pasteText("T1 celsius", "5\n4,200\n");
  await expect(playground.notice).toContainText("row 2: the comma in `4,200`");
  await playground.expectColumn("celsius", ["", "19.5", "-0.25"]);
  await playground.expectColumn("armed", ["7", "8", "9"]);
});

test("tables that LibreOffice saved are pasted and imported with their accents", async ({ playground }) => {
  const expectTable = async () => {
    await playground.expectColumn("celsius", ["18.5", "18.6", "19.5"]);
    await playground.expectColumn("armed", ["1", "", "1"]);
    await playground.clickButton("T3");
    await expect(playground.panel).toContainText("über 18,5 °C");
  };
  await playground.openFile("unit.c", HEATER_SOURCE);
  await playground.startUserTests();
  await playground.pasteText("T1 celsius", String(readStoredFile("libreoffice-tabs.txt")));
  await expect(playground.notice).toContainText("Imported 3 tests from the clipboard");
  await playground.clickButton("Remove T1");
  await expectTable();

  await playground.clickButton("Clear");
  await playground.uploadFile("Import", "tests.csv", readStoredFile("libreoffice-windows-1252.csv"));
  await expect(playground.notice).toContainText("tests.csv was not imported: line 3 is not UTF-8");
  await playground.clickButton("Read as Windows-1252");
  await expectTable();
});

test("importing an edited download replaces its tests by ID", { tag: "@extended" }, async ({ playground }) => {
  await playground.openFile("unit.c", BRAKE_SOURCE);
  await playground.startUserTests();
  await playground.pasteText("T1 speed", "777\t1\n888\t1\n");
  await playground.expectColumn("speed", ["777", "888"]);
  const table = String(await playground.downloadExport("csv"));
  for (const speed of ["555", "666"]) {
    await playground.uploadFile("Import", "tests.csv", table.replace(",777,", `,${speed},`));
    await playground.expectColumn("speed", [speed, "888"]);
    await expect(playground.notice).toContainText("replacing 2 of yours");
  }
});

test("static functions of one name have their own tests, which follow a renamed file, function or parameter", {
  tag: "@extended",
}, async ({ playground, page }) => {
  const defineClamp = (parameter: string) => `static int clamp(int ${parameter}) { return ${parameter} > 10; }\n`;
  await playground.openProject({ "a.c": defineClamp("x"), "b.c": defineClamp("y") });
  await playground.startUserTests();
  await playground.getTextbox("T1 x").fill("71");
  await playground.clickButton("b.c");
  await expect(page.locator(".summary")).toContainText("generated test");
  await expect(page.getByRole("alert")).toHaveCount(0);

  await playground.clickButton("a.c");
  await playground.clickButton("Rename…");
  await playground.getTextbox("File name").fill("c.c");
  await playground.clickButton("Rename");
  await playground.expectColumn("x", ["71"]);
  await playground.replaceSource(defineClamp("level"));
  await page.getByRole("combobox", { name: "Rename x" }).selectOption("level");
  await playground.expectColumn("level", ["71"]);
  await playground.replaceSource(defineClamp("level").replace("clamp", "limit"));
  await playground.clickButton("Use them for this function");
  await playground.expectColumn("level", ["71"]);
  await playground.replaceSource(defineClamp("value").replace("clamp", "limit"));
  await playground.clickButton("Remove column");
  await expect(playground.getScore("Mutation score")).toContainText("3 of 7 killed");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("adding a killing test to the generated suite raises the score, and failing tests show in every view", {
  tag: "@extended",
}, async ({ playground, page }) => {
  await playground.openFile("unit.c", BRAKE_SOURCE);
  await playground.selectView("Settings");
  for (const name of [/^mbvc /, /^mcdc Each/, /^decision /]) await page.getByRole("checkbox", { name }).click();
  await playground.startUserTests();
  await playground.getTextbox("T1 speed").fill("777");
  await page.getByRole("radio", { name: "Generated" }).check();
  await playground.selectView("Mutants");
  await expect(page.locator(".summary")).toContainText("2 generated tests");
  const readKillCount = async () =>
    Number(/(\d+) of 7/.exec(await playground.getScore("Mutation score").innerText())?.[1]);
  const initialKillCount = await readKillCount();
  await playground.clickButton("Add the killing test");
  await expect(page.locator(".summary")).toContainText("4 own tests");
  expect(await readKillCount()).toBeGreaterThan(initialKillCount);

  await playground.selectView("Tests");
  await playground.getTextbox("T1 expected return").fill("1");
  await playground.selectView("Coverage");
  await playground.clickButton("✕ 1 failing test");
  await expect(page.getByRole("alert")).toContainText("T1 fails");
});

test("the keyboard adds tests and steps, and the focus survives a removed control", async ({ playground, page }) => {
  await playground.openFile("unit.c", BRAKE_SOURCE);
  await playground.startUserTests();
  for (const key of ["1", "Enter", "2", "Shift+Enter", "3"]) await page.keyboard.press(key);
  await playground.expectColumn("speed", ["1", "2", "3"]);
  const addStepButton = page.getByRole("button", { name: "Add step" });
  await expect(async () => {
    await page.keyboard.press("Shift+Tab");
    expect(await addStepButton.evaluate((button) => button === document.activeElement)).toBe(true);
  }).toPass({ intervals: [0] });
  await page.keyboard.press("Enter");
  await expect(playground.getTextbox("T2.3 speed")).toBeFocused();
  for (const name of ["Remove T2.3", "Clear", "Undo"]) {
    await page.getByRole("button", { name, exact: true }).press("Enter");
    await expect(page.locator("main :focus"), name).toHaveCount(1);
  }
});

test("a test's pointers and calls are drawn", { tag: "@extended" }, async ({ playground, page }) => {
  await playground.replaceSource(`
    struct node { int value; struct node *next; };
    int read(int channel, int *out); void wait(int ms);
    int poll(struct node *head) {
        int x = 0;
        if (!head->next || !head->next->next || read(2, &x)) return 0;
        for (int i = 0; i < 20; i++) wait(5);
        return x > head->next->value;
    }`);
  await playground.startUserTests();
  await playground.getTextbox("T1 head->next->value").fill("4");
  await playground.getTextbox("T1 *read()#0.out").fill("9");
  await playground.getTextbox("T1 read()#0").fill("0");
  const calls = page.getByRole("list", { name: "Call sequence" });
  await expect(calls).toContainText(/poll\(\)read\(channel = 2.*\) sets \*out = 9 returns 0.*20 times.*wait\(ms = 5\)/);
  await playground.getTextbox("T1 head->next->next").fill("NULL");
  await expect(page.locator(".memory .memory .memory > li")).toHaveText([/^(value4|nextNULL)$/, /^(value4|nextNULL)$/]);
  await expect(calls).toBeHidden();
});
