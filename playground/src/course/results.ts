// A student's results file, and the class table. The trainer's page grades the tests in each file again, so the table
// does not depend on what a file claims.

import { signal } from "@preact/signals";
import * as v from "valibot";
import { JobRunner } from "../engine/runner.ts";
import { readUnicodeText } from "../sourceFile.ts";
import { openDialog } from "../state/dialog.ts";
import { downloadFile } from "../state/download.ts";
import { getErrorMessage } from "../state/notice.ts";
import { listSavedWorkspaces } from "../state/storage.ts";
import { workspace } from "../state/workspace.ts";
import { getExerciseId, getExerciseTests, lessons } from "./course.ts";
import { gradeTests } from "./grading.ts";

const FORMAT = "fencepost-results";
const VERSION = 1;

/** Also matches the names that browsers give to repeated downloads, such as `Ada.results (1).json`. */
export const RESULTS_FILE_PATTERN = /\.results[^.]*\.json$/i;

const ValuesSchema = v.record(v.string(), v.string());
const TestSchema = v.object({
  id: v.optional(v.string(), ""),
  given: v.optional(v.boolean(), true),
  strict: v.optional(v.boolean(), false),
  imported: v.optional(v.boolean(), false),
  steps: v.array(v.object({ inputs: ValuesSchema, outputs: ValuesSchema })),
});
const ResultsSchema = v.object({
  format: v.literal(FORMAT),
  version: v.literal(VERSION),
  student: v.pipe(v.string(), v.nonEmpty()),
  lessons: v.array(v.object({ title: v.string(), revision: v.string(), tests: v.array(TestSchema) })),
});

export type Outcome = "passed" | "not passed" | "not started" | "cannot run" | "other version" | "lesson not loaded";

export interface StudentRow {
  student: string;
  fileName: string;
  /** By lesson title. */
  outcomes: Map<string, Outcome>;
}

/** `errors` has a message for each file of the last selection that is not a results file. */
export const classResults = signal({ rows: [] as StudentRow[], errors: [] as string[], isGrading: false });

export async function downloadResults(student: string): Promise<void> {
  // The open workspace comes first, because it may not be saved yet.
  const workspaces = [workspace.value, ...(await listSavedWorkspaces().catch(() => []))];
  const results: v.InferInput<typeof ResultsSchema> = {
    format: FORMAT,
    version: VERSION,
    student,
    lessons: lessons.value.map((lesson) => ({
      title: lesson.title,
      revision: lesson.revision,
      tests: getExerciseTests(
        lesson,
        workspaces.find(({ id }) => id === getExerciseId(lesson)),
      ),
    })),
  };
  downloadFile(`${student}.results.json`, JSON.stringify(results, null, 2));
}

/** Grades the results in `files` and adds them to the class table. A file replaces the row of a file with its name. */
export async function loadClassResults(files: File[]): Promise<void> {
  classResults.value = { ...classResults.value, errors: [], isGrading: true };
  openDialog("Class results");
  const runner = new JobRunner();
  for (const file of files) {
    try {
      const row = await gradeFile(runner, file);
      const otherRows = classResults.value.rows.filter(
        ({ student, fileName }) => student !== row.student || fileName !== row.fileName,
      );
      const rows = [...otherRows, row].sort((left, right) => left.student.localeCompare(right.student));
      classResults.value = { ...classResults.value, rows };
    } catch (error) {
      const message = `${file.name} is not a results file: ${getErrorMessage(error)}`;
      classResults.value = { ...classResults.value, errors: [...classResults.value.errors, message] };
    }
  }
  runner.stopJob();
  classResults.value = { ...classResults.value, isGrading: false };
}

async function gradeFile(runner: JobRunner, file: File): Promise<StudentRow> {
  const results = v.parse(ResultsSchema, JSON.parse(await readUnicodeText(file)));
  const outcomes = new Map<string, Outcome>();
  for (const { title, revision, tests } of results.lessons) {
    const lesson = lessons.value.find((candidate) => candidate.title === title);
    if (tests.length === 0) outcomes.set(title, "not started");
    else if (lesson?.revision !== revision) outcomes.set(title, lesson ? "other version" : "lesson not loaded");
    else {
      const isPassed = await gradeTests(runner, lesson, tests).catch(() => undefined);
      outcomes.set(title, isPassed === undefined ? "cannot run" : isPassed ? "passed" : "not passed");
    }
  }
  return { student: results.student, fileName: file.name, outcomes };
}

/** Returns the titles of the lessons in `rows`, in order of first occurrence. */
export function listLessonTitles(rows: StudentRow[]): string[] {
  return [...new Set(rows.flatMap(({ outcomes }) => [...outcomes.keys()]))];
}

export function downloadClassTable(): void {
  const { rows } = classResults.value;
  const titles = listLessonTitles(rows);
  // The apostrophe keeps a spreadsheet from evaluating a name as a formula.
  const formatCell = (text: string) => `"${text.replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const table = [
    ["Student", ...titles],
    ...rows.map(({ student, outcomes }) => [student, ...titles.map((title) => outcomes.get(title) ?? "")]),
  ];
  downloadFile("class.csv", `\uFEFF${table.map((cells) => `${cells.map(formatCell).join(",")}\r\n`).join("")}`);
}
