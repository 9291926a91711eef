// The worker's message handler. Compiles the sources, and analyses one function per request.

import { initSync, Project, type Run, type Test } from "fencepost";
import { type Dictionary, getEntries, getOwnValue } from "../dictionary.ts";
import { catchInputError, getInputErrorDetail } from "./inputError.ts";
import {
  type FunctionEntry,
  type ImportedSuite,
  type Job,
  serializeSettings,
  type Task,
  type TaskResult,
  type UserTest,
  type WorkerRequest,
  type WorkerResponse,
} from "./protocol.ts";

let project: Project;
/** Freed by the next compilation, not in a `finally` block, because the module must not be re-entered after a crash. */
let run: Run | undefined;
/** The serialised settings of `run`. Undefined after a file has changed. */
let compiledSettings: string | undefined;
let entries: FunctionEntry[] = [];
let testsByKey: Job["tests"] = {};
/** The serialised user tests of the analysis that `run` holds for each function index. */
const analysedTests = new Map<number, string | undefined>();

self.onmessage = ({ data: request }: MessageEvent<WorkerRequest>) => {
  try {
    if (request.kind === "start") {
      initSync({ module: request.module });
      project = new Project();
    } else if (request.kind === "write" || request.kind === "remove") {
      compiledSettings = undefined;
      if (request.kind === "remove") project.remove(request.path);
      else project.write(request.file.path, (!request.file.encoding && request.file.bytes) || request.file.text);
    } else if (request.kind === "run") runJob(request.job, request.label);
    else if (run) postAnalysis(run, findFunctionIndex(request.label));
  } catch (error) {
    const detail = getInputErrorDetail(error);
    postResponse(detail ? { kind: "failed", error: detail } : { kind: "crashed", text: String(error) });
  }
};

function runJob(job: Omit<Job, "files">, label?: string): void {
  const settings = serializeSettings(job);
  if (!run || settings !== compiledSettings) {
    run?.free();
    run = undefined;
    analysedTests.clear();
    run = project.compile(job.build, job.options, job.inputs);
    compiledSettings = settings;
    entries = run
      .functions()
      .map(({ key, ...entry }) => ({ ...entry, label: key, key: `${entry.unit}:${entry.name}` }));
  }
  testsByKey = job.tests;
  if (job.task) {
    postResponse({ kind: "done", result: runTask(run, job.task) });
    return;
  }
  const index = findFunctionIndex(label);
  const compilation = { entries, warnings: run.warnings(), cTests: run.listCTests(), target: run.getTarget() };
  postResponse({ kind: "compiled", compilation, activeLabel: entries[index]?.label });
  postAnalysis(run, index);
}

function findFunctionIndex(label?: string): number {
  return Math.max(
    entries.findIndex((entry) => entry.label === label),
    0,
  );
}

function postAnalysis(run: Run, index: number): void {
  const entry = entries[index];
  if (!entry) {
    postResponse({ kind: "analysed" });
    return;
  }
  const tests = getOwnValue(testsByKey, entry.key);
  const { value, error } = catchInputError(() => analyseFunction(run, index, tests));
  // The test table needs the function's actual inputs and outputs in order to offer repairs of invalid columns.
  const signals = error && tests && catchInputError(() => analyseFunction(run, index)).value?.report.signals;
  const { report, warnings, reviewed_test_count: reviewedTestCount } = value ?? {};
  postResponse({ kind: "analysed", entry: { ...entry, report, warnings, reviewedTestCount, error, signals } });
}

function analyseFunction(run: Run, index: number, tests?: UserTest[]): ReturnType<Run["analyse"]> {
  const result = run.analyse(index, tests && resolveExpectations(run, index, tests));
  analysedTests.set(index, JSON.stringify(tests));
  return result;
}

function runTask(run: Run, task: Task): TaskResult {
  if (task.kind === "render") {
    for (const [index, { key }] of entries.entries()) {
      const tests = getOwnValue(testsByKey, key);
      // `run.render` analyses the functions that have neither user tests nor an analysis.
      if (analysedTests.get(index) !== JSON.stringify(tests)) analyseFunction(run, index, tests);
    }
    return { text: run.render(task.format) };
  }
  const index = entries.findIndex(({ key }) => key === task.key);
  if (task.kind === "import")
    return { suites: describeSuites(run, run.readTests(task.name, task.text, Math.max(index, 0))) };
  const table = run.readPastedTable(task.text, Math.max(index, 0));
  return table.kind === "cells" ? { cells: table } : { suites: describeSuites(run, table.tests) };
}

function describeSuites(run: Run, testsByLabel: Dictionary<Test[]>): ImportedSuite[] {
  return getEntries(testsByLabel).map(([label, tests]) => {
    const index = entries.findIndex((entry) => entry.label === label);
    const key = entries[index]?.key;
    const storedTests = (key !== undefined && getOwnValue(testsByKey, key)) || [];
    // Each test is identified separately, so that an invalid test does not hide the IDs of the others.
    const getId = (test: Test) => test.id || (catchInputError(() => run.identifyTests(index, [test])).value?.[0] ?? "");
    return { key, label, tests, storedIds: storedTests.map(getId) };
  });
}

/**
 * Returns `tests` for the function at `index`, with computed outputs added as expected values to each recorded test.
 */
function resolveExpectations(run: Run, index: number, tests: UserTest[]): Test[] {
  if (tests.every((test) => test.imported)) return tests;
  const recordedTests = run.recordOutputs(index, tests);
  return tests.map((test, testIndex) => (test.imported ? test : (recordedTests[testIndex] ?? test)));
}

function postResponse(response: WorkerResponse): void {
  postMessage(response);
}
