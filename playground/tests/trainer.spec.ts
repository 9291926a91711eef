// Tests of grading and of the trainer's kit: lesson checks, the editor, handouts and class results.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { Playground, repositoryRoot, test, writeFiles } from "./fixtures.ts";

const LESSON = readFileSync(`${repositoryRoot}playground/examples/lesson.toml`, "utf8");

async function loadLesson(playground: Playground, text: string): Promise<void> {
  await playground.clickButton("Course");
  await playground.uploadFile("Load a lesson", "own.toml", text);
}

async function solveExercise(playground: Playground): Promise<void> {
  await playground.clickButton("Go to the exercise");
  await playground.clickButton("Add test");
  await playground.pasteText("T1 litres", "49\n50\n51\n");
  await expect(playground.page.getByText("Exercise passed.")).toBeVisible();
}

test("steps count against the limit, the cheat is required, and an exercise cannot be downloaded or shared", async ({
  playground,
  page,
}) => {
  const progress = page.getByRole("list", { name: "Progress" });
  await playground.selectTile("Course", "5. MC/DC");
  await playground.clickButton("Go to the exercise");
  await playground.clickButton("Add test");
  const rows = Array.from({ length: 16 }, (_, index) => [index + 1, ...index.toString(2).padStart(4, "0")].join("\t"));
  await playground.pasteText("T1 badge", ["step\tbadge\tpin\tfire\tdrill", ...rows].join("\n"));
  await expect(progress).toContainText(/✓ (\d+) of \1 obligations.*✓ 2 tests.*✕ 17 steps in all, of at most 5/);
  await expect(page.getByText("Exercise passed.")).toBeHidden();
  for (const dialog of ["Download", "Share"]) {
    await playground.clickButton(dialog);
    await expect(page.getByRole("dialog").locator("button, input")).toHaveText(["✕"]);
    await playground.clickButton("Close");
  }

  await playground.selectTile("Course", "6. Cheating MC/DC");
  await playground.clickButton("Go to the exercise");
  await playground.clickButton("Add test");
  await playground.pasteText("T1 hot", "1\t0\t0\n0\t1\t0\n1\t1\t0\n0\t0\t1\n");
  await expect(progress).toContainText(/✓ (\d+) of \1 obligations.*✕ The mutant hot \|\| loaded is killed/);
  await expect(page.getByText("Exercise passed.")).toBeHidden();
});

test("each fault of a lesson names its key, and a revised lesson loses its pass", async ({ playground, page }) => {
  const faults: [string, string, string][] = [
    ['criteria = ["mbvc"]', 'criteria = "mcdc"', 'exercise.options.criteria: "mcdc" is not a valid value'],
    ['["mbvc"]', '["mcdx"]', "exercise.options: "],
    ['function = "full"', 'function = "ful"', "exercise.function: the code does not define ful"],
    ["litres < 8;", "litres < ;", "example.code: line 1"],
    ["litres = 51", "litres = 52, liters = 1", "exercise.solution: "],
    [", { litres = 51 }", "", "exercise.solution: it does not pass the exercise (6 of 7"],
    ["litres >= 50", "litres", "exercise.options.operators: the function has no mutant"],
    ["most_tests", "most_test", "exercise.most_test: unknown key"],
  ];
  for (const [original, replacement, message] of faults) {
    await loadLesson(playground, LESSON.replace(original, replacement));
    await expect(playground.notice).toContainText(message);
  }
  await loadLesson(playground, LESSON);
  await expect(playground.notice).toContainText("Loaded and checked 1 lesson");
  await solveExercise(playground);
  await loadLesson(playground, LESSON.replace("most_tests = 3", "most_tests = 4"));
  await expect(playground.editor).toContainText("int lamp");
  await playground.clickButton("Course");
  await expect(page.getByRole("button", { name: /^11\. Reserve One line/ })).toBeVisible();
  await playground.clickButton("Remove Reserve");
  await expect(playground.notice).toContainText("Removed “Reserve”");
  await page.reload();
  await playground.clickButton("Course");
  await expect(page.getByRole("dialog").locator(".tile")).toHaveCount(10);
});

test("a trainer writes a lesson, hands it out, and grades the results of the class", async ({
  playground,
  page,
  browser,
}) => {
  const markup = "</script><!-- <img src=x>";
  await playground.clickButton("Course");
  await playground.clickButton("Write a lesson");
  await playground.getTextbox("Lesson source").fill(LESSON.replace("most_tests = 3", "most_tests = 2"));
  await expect(page.getByRole("alert")).toContainText("3 tests, of at most 2");
  await playground.getTextbox("Lesson source").fill(LESSON.replace("The lamp", markup));
  await playground.clickButton("Add to the course");
  await playground.clickButton("Course");
  await page.getByText("Hand out a course").click();
  const directory = writeFiles({
    "course.html": await playground.readDownload(() => playground.clickButton("Save the course")),
  });

  const student = await Playground.openPage(await browser.newPage(), pathToFileURL(`${directory}/course.html`).href);
  const exportResults = async (name: string) => {
    await student.clickButton("Course");
    await student.getTextbox("Your name").fill(name);
    return String(await student.readDownload(() => student.clickButton("Export my results")));
  };
  await expect(student.page.getByRole("article")).toContainText(`Lesson 1 of 1Reserve${markup}`);
  await solveExercise(student);
  const results = await exportResults("Ada");
  await student.clickButton("Course");
  await student.clickButton("Reset progress");
  await expect(student.notice).toContainText("Your progress is reset");
  const files = {
    "Ada.results.json": results,
    "Bo.results.json": results.replace("Ada", "=Bo").replace('"50"', '"99"'),
    "Cy.results.json": await exportResults("Cy"),
    "bad.results.json": "{}",
  };
  await student.page.close();

  await playground.dropFiles(...Object.keys(files).map((name) => `${writeFiles(files)}/${name}`));
  await expect(page.getByRole("alert")).toContainText("bad.results.json is not a results file");
  await expect(page.getByRole("dialog").getByRole("row")).toHaveText([
    "StudentReservePassed",
    "=Bo✕0",
    "Ada✓1",
    "Cy–0",
    "Passed1",
  ]);
  const table = String(await playground.readDownload(() => playground.clickButton("Download the table")));
  expect(table).toContain(`"'=Bo","not passed"\r\n"Ada","passed"\r\n"Cy","not started"`);
});
