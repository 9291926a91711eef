// Grades a suite against an exercise, and checks a lesson by running its example and its solution.

import { computeScore, type FunctionReport, type Message, type Mutant, type ScoreSummary, type Test } from "fencepost";
import { CATEGORY_NAMES, formatCategory } from "../components/ScoreBar.tsx";
import type { JobRunner } from "../engine/runner.ts";
import { formatCount } from "../formatting.ts";
import { createJob } from "../state/job.ts";
import { completeWorkspace } from "../state/workspace.ts";
import { createLessonDraft, type Lesson, type LessonPart } from "./lesson.ts";

type Exercise = Lesson["exercise"];

export interface Requirement {
  text: string;
  isMet: boolean;
}

export function evaluateRequirements(exercise: Exercise, report: FunctionReport): Requirement[] {
  const { goal, most_tests: maxTestCount, survivor } = exercise;
  const mutantScore = computeScore(report.mutants);
  const testCount = report.tests.length;
  const stepCount = report.tests.flatMap(({ steps }) => steps).length;
  const maxStepCount = getMaxStepCount(exercise);
  // Goals with an unknown verdict may be infeasible, so they are not required.
  const createScoreRequirement = ({ met, missed }: ScoreSummary, description: string) => ({
    text: `${met} of ${met + missed} ${description}`,
    isMet: missed === 0 && met > 0,
  });
  const requirements = [
    goal === "kill"
      ? createScoreRequirement(
          mutantScore,
          `hidden mutants ${formatCategory("met", mutantScore, CATEGORY_NAMES.mutants)}`,
        )
      : createScoreRequirement(computeScore(report.obligations), "obligations covered"),
  ];
  if (goal === "cover-without-killing" && survivor !== undefined) {
    const isAlive = findMutants(report, survivor).some(({ status }) => status === "survived");
    requirements.push({ text: `The mutant ${survivor} is ${isAlive ? "still alive" : "killed"}`, isMet: isAlive });
  } else if (goal === "cover-without-killing")
    requirements.push({
      text: `${formatCount(mutantScore.missed, "hidden mutant")} still alive`,
      isMet: mutantScore.missed > 0,
    });
  if (maxTestCount)
    requirements.push({
      text: `${formatCount(testCount, "test")}, of at most ${maxTestCount}`,
      isMet: testCount <= maxTestCount,
    });
  if (maxStepCount && (stepCount > testCount || maxStepCount !== maxTestCount))
    requirements.push({
      text: `${formatCount(stepCount, "step")} in all, of at most ${maxStepCount}`,
      isMet: stepCount <= maxStepCount,
    });
  if (report.failures?.length) requirements.push({ text: "A test fails", isMet: false });
  return requirements;
}

/** Returns `most_steps`. The default allows each of `most_tests` tests the length of the solution's longest test. */
function getMaxStepCount({ most_steps, most_tests, solution, code, options }: Exercise): number | undefined {
  if (most_steps !== undefined || most_tests === undefined) return most_steps;
  // Without a solution, the number of steps that it takes to reach a state is unknown.
  const mayNeedSteps = /\bstatic\b/.test(code) || options.from_reset || options.outputs;
  if (solution.length === 0 && mayNeedSteps) return undefined;
  return most_tests * Math.max(1, ...solution.map(({ steps }) => steps.length));
}

/** Returns the mutants of `report` whose replacement is `text`, ignoring white space and parentheses. */
function findMutants(report: FunctionReport, text: string): Mutant[] {
  const normalizeCode = (code: string) => code.replace(/[\s()]/g, "");
  return report.mutants.filter(({ replacement }) => normalizeCode(replacement) === normalizeCode(text));
}

/** Returns whether `tests` pass the exercise of `lesson`. Rejects if they cannot be run. */
export async function gradeTests(runner: JobRunner, lesson: Lesson, tests: Test[]): Promise<boolean> {
  const report = await analysePart(runner, lesson, "exercise", tests);
  return evaluateRequirements(lesson.exercise, report).every(({ isMet }) => isMet);
}

/** Runs the example and the solution of `lesson`. Returns a message, which starts with a key, for each fault. */
export async function checkLesson(runner: JobRunner, lesson: Lesson): Promise<string[]> {
  const { goal, solution, survivor } = lesson.exercise;
  const faults: string[] = [];
  const analyseOrReport = (part: LessonPart, tests?: Test[]) =>
    analysePart(runner, lesson, part, tests).catch((error: Error) => void faults.push(error.message));
  const exampleReport = await analyseOrReport("example", lesson.example.tests);
  for (const { text } of exampleReport?.failures ?? []) faults.push(`example.tests: ${text}`);
  const report = await analyseOrReport("exercise", solution);
  if (!report) return faults;
  const countAttainable = (goals: Parameters<typeof computeScore>[0]) =>
    computeScore(goals).met + computeScore(goals).missed;
  const unmetTexts = evaluateRequirements(lesson.exercise, report).flatMap(({ text, isMet }) => (isMet ? [] : text));
  if (goal !== "cover" && countAttainable(report.mutants) === 0)
    faults.push("exercise.options.operators: the function has no mutant that a test can kill");
  else if (goal !== "kill" && countAttainable(report.obligations) === 0)
    faults.push("exercise.options.criteria: the function has no obligation that a test can cover");
  else if (survivor !== undefined && (goal !== "cover-without-killing" || findMutants(report, survivor).length === 0))
    faults.push(
      `exercise.survivor: needs the goal cover-without-killing, and one of the mutants ${report.mutants.map(({ replacement }) => replacement).join(", ")}`,
    );
  else if (solution.length > 0 && unmetTexts.length > 0)
    faults.push(`exercise.solution: it does not pass the exercise (${unmetTexts.join("; ")})`);
  return faults;
}

/** Analyses the function of `part` with `tests`. Rejects with a message that starts with the key that is at fault. */
async function analysePart(
  runner: JobRunner,
  lesson: Lesson,
  part: LessonPart,
  tests?: Test[],
): Promise<FunctionReport> {
  const name = lesson[part].function;
  const job = createJob(completeWorkspace(createLessonDraft(lesson, part, tests)));
  const { state, error, entries } = await runner.completeJob({
    ...job,
    options: { ...job.options, functions: [] },
    inputs: {},
    onlyLabel: name,
  });
  const entry = entries.find((candidate) => candidate.name === name);
  const formatError = (key: string, { text, location }: Message) =>
    `${part}.${key}: ${location ? `line ${location.line}: ` : ""}${text}`;
  if (state === "stopped") throw new Error(`${part}: the check was stopped`);
  if (error) throw new Error(formatError(error.location ? "code" : "options", error));
  if (!entry)
    throw new Error(
      `${part}.function: the code does not define ${name}; it defines ${entries.map((other) => other.name).join(", ") || "no function"}`,
    );
  if (entry.error)
    throw new Error(formatError(entry.signals ? (part === "example" ? "tests" : "solution") : "options", entry.error));
  if (!entry.report || entry.report.reason)
    throw new Error(formatError("code", entry.report?.reason ?? { text: "it has no report" }));
  return entry.report;
}
