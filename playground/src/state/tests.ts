// Editing of the selected function's user tests. The first edit of generated tests copies them into the user tests.

import { computed } from "@preact/signals";
import type { Signal, Step, Test } from "fencepost";
import { copyWithEntry, getEntries, getOwnValue } from "../dictionary.ts";
import type { UserTest } from "../engine/protocol.ts";
import { formatCount, formatTestName } from "../formatting.ts";
import { displayedEntry, jobStatus, report, selectedEntry } from "./analysis.ts";
import { showError } from "./notice.ts";
import { updateWorkspace, updateWorkspaceWithUndo, type Workspace, workspace } from "./workspace.ts";

export type Direction = "inputs" | "outputs";

export interface Column {
  name: string;
  direction: Direction;
  /** Undefined if a test names an input or output that the function does not have. */
  signal?: Signal;
}

/**
 * Matches the outputs that the engine records only if a test lists them: the data that a stub reaches through its
 * arguments, and the numbers of volatile reads and of assembly statements.
 */
const OPTIONAL_OUTPUT_PATTERN = /#(?:\d+|\[\d+\.\.\d+\]):|(?:[^)=]|^asm\(\))#count$/;

export const testsKey = computed(() => selectedEntry.value?.key ?? displayedEntry.value?.key ?? "");

export const storedTests = computed(() => getOwnValue(workspace.value.options.tests, testsKey.value));

/** The selected function's user tests, or undefined while the generated tests are displayed. */
export const userTests = computed(() =>
  workspace.value.setAside.includes(testsKey.value) ? undefined : storedTests.value,
);

export const columns = computed((): Column[] => {
  const signals = selectedEntry.value?.signals ?? report.value?.signals ?? [];
  const steps = userTests.value?.flatMap((test) => test.steps) ?? [];
  return (["inputs", "outputs"] as const).flatMap((direction) => {
    const matchingSignals = signals.filter((signal) => (direction === "inputs" ? signal.input : signal.output));
    const names = new Set([
      ...matchingSignals.map((signal) => signal.name),
      ...steps.flatMap((step) => Object.keys(step[direction])),
    ]);
    return [...names].map((name, index) => ({ name, direction, signal: matchingSignals[index] }));
  });
});

/** The keys of the stored tests whose function was renamed, moved or deleted. */
export const orphanedKeys = computed(() => {
  const { entries = [], job } = jobStatus.value ?? {};
  const { files, options } = workspace.value;
  if (entries.length === 0 || job?.options.functions.length) return [];
  const [keys, units] = [new Set(entries.map(({ key }) => key)), new Set(entries.map(({ unit }) => unit))];
  const isOrphaned = (key: string) => {
    const unit = key.slice(0, Math.max(key.lastIndexOf(":"), 0)).replace(/#\d+$/, "");
    return !keys.has(key) && (units.has(unit) || !files.some(({ path }) => path === unit));
  };
  return getEntries(options.tests).flatMap(([key, tests]) => (tests.length > 0 && isOrphaned(key) ? [key] : []));
});

/** Returns the enumerator name for `value` of the signal `name`, or `value` if there is none. */
export function formatValue(name: string, value: string): string {
  const signal = report.value?.signals.find((candidate) => candidate.name === name);
  return getOwnValue(signal?.enumerators, value) ?? value;
}

export function showGeneratedTests(isShown: boolean): void {
  const otherKeys = workspace.value.setAside.filter((name) => name !== testsKey.value);
  if (isShown) updateWorkspace({ setAside: [...otherKeys, testsKey.value] });
  else setTests(storedTests.value ?? []);
}

/**
 * Adds `tests` to the displayed suite, and displays the result as the user tests. If the generated suite is displayed
 * while user tests exist, the result has both suites, so that no score falls.
 */
export function addTests(tests: Test[]): void {
  const [editableTests, newTests] = [getEditableTests(), tests.map(createRecordedTest)];
  if (userTests.value || !storedTests.value?.length) {
    setTests([...editableTests, ...newTests]);
    return;
  }
  const serializeInputs = (test: Test) => JSON.stringify(test.steps.map(({ inputs }) => inputs));
  // An imported test may check fewer outputs than a generated test with the same inputs.
  const storedInputs = new Set(editableTests.filter(({ imported }) => !imported).map(serializeInputs));
  const generatedTests = (report.value?.tests ?? []).map(createRecordedTest);
  const missingTests = generatedTests.filter((test) => !storedInputs.has(serializeInputs(test)));
  setTestsWithUndo(
    [...editableTests, ...missingTests, ...newTests],
    `Added ${formatCount(missingTests.length, "generated test")}${tests.length > 0 ? " and this test" : ""} to My tests.`,
  );
}

/** Moves the tests under `orphanedKey` to the selected function. */
export function adoptTests(orphanedKey: string): void {
  const { options } = workspace.value;
  const tests = [...(storedTests.value ?? []), ...(getOwnValue(options.tests, orphanedKey) ?? [])];
  const remainder = { ...workspace.value, options: { ...options, tests: copyWithEntry(options.tests, orphanedKey) } };
  updateWorkspaceWithUndo(copyWithTests(remainder, testsKey.value, tests), `Moved the tests of ${orphanedKey}.`);
}

export function removeOrphanedTests(orphanedKey: string): void {
  updateWorkspaceWithUndo(
    copyWithTests(workspace.value, orphanedKey, undefined),
    `Removed the tests of ${orphanedKey}.`,
  );
}

export function addEmptyTest(): void {
  setTests([...getEditableTests(), createEmptyTest()]);
}

export function addStep(testIndex: number): void {
  const repeatLastStep = (steps: Step[]) => [...steps, { inputs: { ...steps.at(-1)?.inputs }, outputs: {} }];
  setTests(
    getEditableTests().map((test, index) =>
      index === testIndex ? { ...test, steps: repeatLastStep(test.steps) } : test,
    ),
  );
}

/** Removes the step at `stepIndex` from the test at `testIndex`, and removes the test if no step remains. */
export function removeStep(testIndex: number, stepIndex: number): void {
  const tests = getEditableTests().map((test, index) =>
    index === testIndex ? { ...test, steps: test.steps.toSpliced(stepIndex, 1) } : test,
  );
  const remaining = tests.filter(({ steps }) => steps.length > 0);
  setTestsWithUndo(remaining, remaining.length < tests.length ? "Removed the test." : "Removed the step.");
}

export function removeColumn({ name, direction }: Column): void {
  const removeValue = (step: Step) => ({ ...step, [direction]: copyWithEntry(step[direction], name) });
  setTestsWithUndo(
    getEditableTests().map((test) => ({ ...test, steps: test.steps.map(removeValue) })),
    `Removed ${name} from your tests.`,
  );
}

/** Moves the values of `column` to the column `newName`, in each step that has no value there. */
export function renameColumn({ name, direction }: Column, newName: string): void {
  const renameValue = (step: Step) => {
    const value = getOwnValue(step[direction], newName) ?? getOwnValue(step[direction], name);
    return { ...step, [direction]: copyWithEntry(copyWithEntry(step[direction], name), newName, value) };
  };
  setTestsWithUndo(
    getEditableTests().map((test) => ({ ...test, steps: test.steps.map(renameValue) })),
    `Renamed ${name} to ${newName} in your tests.`,
  );
}

/** Converts the imported test at `testIndex` to a recorded test. */
export function recordOutputs(testIndex: number): void {
  setTestsWithUndo(
    getEditableTests().map((test, index) => (index === testIndex ? { ...test, imported: false } : test)),
    `${formatTestName(testIndex)} now expects the computed outputs.`,
  );
}

export function replaceTests(tests: Test[]): void {
  setTestsWithUndo(tests, tests.length > 0 ? "Replaced your tests." : "Removed your tests.");
}

/** Writes `rows` to `targetColumns`, starting at `testIndex` and `stepIndex`. Appends a test for each excess row. */
export function fillCells(testIndex: number, stepIndex: number, targetColumns: Column[], rows: string[][]): void {
  const overflowRowIndex = rows.findIndex((row) => row.slice(targetColumns.length).some(Boolean));
  if (overflowRowIndex >= 0) {
    showError(
      "Nothing was pasted",
      `row ${overflowRowIndex + 1} has more values than the ${formatCount(targetColumns.length, "target column")}`,
    );
    return;
  }
  const tests = structuredClone(getEditableTests());
  const steps = tests.slice(testIndex).flatMap((test) => test.steps);
  steps.splice(0, stepIndex);
  for (const [index, row] of rows.entries()) {
    if (index >= steps.length) {
      if (!rows.slice(index).flat().some(Boolean)) break;
      const newTest = createEmptyTest();
      tests.push(newTest);
      steps.push(...newTest.steps);
    }
    const targetStep = steps[index] as Step;
    for (const [columnIndex, value] of row.entries()) {
      const column = targetColumns[columnIndex];
      if (column)
        targetStep[column.direction] = copyWithEntry(
          targetStep[column.direction],
          column.name,
          value.trim() ? value : undefined,
        );
    }
  }
  if (rows.flat().length > 1) setTestsWithUndo(tests, `Pasted ${formatCount(rows.length, "row")}.`);
  else setTests(tests);
}

function getEditableTests(): UserTest[] {
  if (storedTests.value?.length) return storedTests.value;
  return userTests.value ?? report.value?.tests.map(createRecordedTest) ?? [];
}

/** Returns a recorded test with the inputs of `test`. Its expected values are recomputed when an input changes. */
function createRecordedTest(test: Test): Test {
  const formatInputs = (step: Step) => getEntries(step.inputs).map(([name, value]) => [name, formatValue(name, value)]);
  const listOptionalOutputs = (step: Step) =>
    Object.keys(step.outputs)
      .filter((name) => OPTIONAL_OUTPUT_PATTERN.test(name))
      .map((name) => [name, ""]);
  const steps = test.steps.map((step) => ({
    inputs: Object.fromEntries(formatInputs(step)),
    outputs: Object.fromEntries(listOptionalOutputs(step)),
  }));
  return { ...createEmptyTest(), steps };
}

function createEmptyTest(): Test {
  return { id: "", given: true, steps: [{ inputs: {}, outputs: {} }] };
}

/** Returns `original` with `tests` as the displayed user tests of the function `key`. */
export function copyWithTests(original: Workspace, key: string, tests: UserTest[] | undefined): Workspace {
  const { options, setAside } = original;
  return {
    ...original,
    options: { ...options, tests: copyWithEntry(options.tests, key, tests) },
    setAside: setAside.filter((other) => other !== key),
  };
}

function setTests(tests: UserTest[]): void {
  updateWorkspace(copyWithTests(workspace.value, testsKey.value, tests));
}

function setTestsWithUndo(tests: UserTest[], noticeText: string): void {
  updateWorkspaceWithUndo(copyWithTests(workspace.value, testsKey.value, tests), noticeText);
}
