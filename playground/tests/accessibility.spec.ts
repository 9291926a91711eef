// Accessibility tests: axe audits of every view and dialog in both themes, and keyboard navigation.

import { AxeBuilder } from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { BRAKE_SOURCE, test } from "./fixtures.ts";

for (const colorScheme of ["light", "dark"] as const) {
  test.describe(colorScheme, { tag: colorScheme === "dark" ? "@extended" : [] }, () => {
    test("axe reports no serious or critical violations", async ({ playground, page }) => {
      if (colorScheme === "dark") await playground.clickButton("Dark theme");
      await expect(page.locator("html")).toHaveCSS("color-scheme", colorScheme);
      const auditAccessibility = async (label: string) => {
        await playground.waitForAnalysis();
        const builder = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
        // The dark theme changes only colours.
        if (colorScheme === "dark") builder.withRules(["color-contrast", "link-in-text-block"]);
        const { violations } = await builder.analyze();
        const seriousViolations = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
        expect
          .soft(
            seriousViolations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
            label,
          )
          .toEqual([]);
      };
      const expectedTextByView = {
        Project: "Needs attention",
        Coverage: "Masking",
        Tests: "Path",
        Mutants: "in all",
        Compare: "Size of",
        Checks: "finding",
        Settings: "Criteria",
      };
      for (const [view, text] of Object.entries(expectedTextByView)) {
        await playground.selectView(view);
        await expect(playground.panel).toContainText(text);
        await auditAccessibility(view);
      }
      for (const dialog of ["Open", "Course", "Help", "Share", "Download"]) {
        await playground.clickButton(dialog);
        await auditAccessibility(dialog);
        await page.keyboard.press("Escape");
      }
      await playground.clickButton("Course");
      await playground.clickButton("Write a lesson");
      await expect(page.getByRole("dialog")).toContainText("the solution passes");
      await auditAccessibility("Lesson editor");
      await page.keyboard.press("Escape");
      await playground.selectTile("Course", "4. Propagation");
      await expect(playground.panel).toContainText("Add the killing test");
      await auditAccessibility("lesson");
      await playground.clickButton("Go to the exercise");
      await playground.clickButton("Give me a hint");
      await auditAccessibility("exercise");
    });
  });
}

test("the keyboard selects a condition, leaves the editor and moves between views", async ({ playground, page }) => {
  await playground.replaceSource(BRAKE_SOURCE);
  await expect(page.locator(".number-line")).toContainText("120");
  for (const key of ["ArrowUp", "ArrowUp", "End", "ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
  await expect(page.locator(".mark-selected")).toHaveText("armed");
  for (const key of ["Escape", "Tab", "Tab", "ArrowRight"]) await page.keyboard.press(key);
  await expect(page.getByRole("tab", { name: "Tests" })).toBeFocused();
  await playground.getTextbox("T1 speed").press("ArrowDown");
  await expect(playground.getTextbox("T2 speed")).toBeFocused();
});

test("the selected theme persists across a reload", async ({ playground, page }) => {
  await playground.clickButton("Dark theme");
  await playground.replaceSource(BRAKE_SOURCE);
  await playground.waitForSave();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(19, 21, 27)");
});
