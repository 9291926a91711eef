// Checks that each exercise accepts its solution, that examples match their lesson text, and that custom lessons load.

import { readdirSync, readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { parse } from "smol-toml";
import { type Playground, repositoryRoot, test } from "./fixtures.ts";

type Inputs = Record<string, number>;

const lessonDirectory = `${repositoryRoot}playground/lessons/`;
const lessonTexts = readdirSync(lessonDirectory).map((name) => readFileSync(lessonDirectory + name, "utf8"));

for (const [index, text] of lessonTexts.entries()) {
  const { title, exercise } = parse(text) as { title: string; exercise: { solution: (Inputs | Inputs[])[] } };
  test(`completes the lesson ${title}`, { tag: index > 0 ? "@extended" : [] }, async ({ playground, page }) => {
    await playground.selectTile("Course", `${index + 1}. ${title}`);
    await expect(page.getByRole("heading", { name: title, exact: true })).toBeVisible();
    await expect(playground.getScore("Coverage")).toBeVisible();
    await playground.clickButton("Go to the exercise");
    await expect(page.getByRole("tab", { name: "Mutants" })).toBeHidden();
    for (const [testIndex, solutionTest] of exercise.solution.entries()) {
      await playground.waitForAnalysis();
      await expect(page.getByText("Exercise passed.")).toBeHidden();
      await playground.clickButton("Add test");
      const steps = [solutionTest].flat();
      for (const _ of steps.slice(1)) await playground.clickButton("Add step");
      for (const [stepIndex, inputs] of steps.entries()) {
        const rowName = steps.length > 1 ? `T${testIndex + 1}.${stepIndex + 1}` : `T${testIndex + 1}`;
        for (const [name, value] of Object.entries(inputs))
          await playground.getTextbox(`${rowName} ${name}`).fill(String(value));
      }
    }
    await expect(page.getByText("Exercise passed.")).toBeVisible();
    await playground.waitForSave();
    await page.reload();
    await expect(page.getByText("Exercise passed.")).toBeVisible();
    await playground.clickButton("Course");
    await expect(page.getByRole("button", { name: `${index + 1}. ${title} ✓ passed` })).toBeVisible();
  });
}

async function enableSetting(playground: Playground, setting: string): Promise<void> {
  await playground.selectView("Settings");
  await playground.page.getByRole("checkbox", { name: setting }).check();
}

test("example scores match the lesson text", { tag: "@extended" }, async ({ playground }) => {
  const [coverage, mutation] = [playground.getScore("Coverage"), playground.getScore("Mutation score")];
  await playground.selectTile("Course", "1. Off by one");
  await expect(mutation).toContainText("4 of 7 killed, 3 survived");
  await expect(playground.page.getByRole("article")).toContainText("three of the seven mutants survive");

  await playground.selectTile("Course", "2. Masking");
  await expect(mutation).toContainText("0 of 7 killed");
  await expect(coverage).toContainText("100%");
  for (const rowName of ["T1", "T2", "T3"]) await playground.getTextbox(`${rowName} armed`).fill("1");
  await expect(mutation).toContainText("7 of 7 killed");

  await playground.selectTile("Course", "3. What no test can do");
  await expect(coverage).toContainText("1 infeasible");
  await expect(mutation).toContainText("3 equivalent");

  await playground.selectTile("Course", "4. Propagation");
  await expect(mutation).toContainText("0 of 7 killed");
  await expect(coverage).toContainText("3 of 3 covered");
  await enableSetting(playground, "Observable");
  await expect(coverage).toContainText("0 of 3 covered");

  await playground.selectTile("Course", "6. Cheating MC/DC");
  await expect(coverage).toContainText("100%");
  await expect(mutation).toContainText("survived");
  await enableSetting(playground, "Inlined");
  await expect(coverage).toContainText("uncovered");

  await playground.selectTile("Course", "8. Oracles");
  await expect(mutation).toContainText("0 of 7 killed");
  await enableSetting(playground, "Internal oracle");
  await expect(mutation).toContainText("7 of 7 killed");

  await playground.selectTile("Course", "10. Reading a proof");
  await expect(coverage).toContainText("2 of 3 covered, 1 infeasible");
  await playground.panel.getByText("Proofs rest on").click();
  await expect(playground.panel.locator("details")).toContainText("percent");
  await playground.selectView("Settings");
  await playground.clickButton(/^Remove duty/);
  await expect(coverage).toContainText("3 of 3 covered");
});

test("hints end with the solution, and exceeding the maximum test count fails the exercise", async ({
  playground,
  page,
}) => {
  await playground.selectTile("Course", "1. Off by one");
  await playground.clickButton("Go to the exercise");
  await playground.clickButton("Give me a hint");
  await expect(page.getByText("There are two boundaries")).toBeVisible();
  await playground.clickButton("Give me a hint");
  await playground.clickButton("Show me what I miss");
  await expect(page.getByText("This mutant survives your tests")).toBeVisible();
  await playground.clickButton("Use the solution");
  await expect(page.getByText("Exercise passed.")).toBeVisible();
  await playground.clickButton("Add test");
  await expect(page.getByText("7 tests, of at most 6")).toBeVisible();
  await expect(page.getByText("Exercise passed.")).toBeHidden();
});

test("a custom lesson persists across a reload, and an invalid lesson reports its key", async ({
  playground,
  page,
}) => {
  const customLesson = (lessonTexts[0] ?? "").replace("Off by one", "Our house rules");
  await playground.clickButton("Course");
  await playground.uploadFile("Load a lesson", "typo.toml", customLesson.replace("criteria", "critera"));
  await expect(playground.notice).toContainText(
    "typo.toml is not a valid lesson: example.options: unknown option critera",
  );
  await playground.clickButton("Course");
  await playground.uploadFile("Load a lesson", "own.toml", `\uFEFF${customLesson.replaceAll("\n", "\r\n")}`);
  await playground.clickButton("Go to the exercise");
  await playground.waitForSave();
  await page.reload();
  await expect(page.getByRole("heading", { name: "Our house rules" })).toBeVisible();
});
