// Imports tests from files and from the clipboard. The engine parses both, with the reader of the CLI's `--tests`.

import { getOwnValue } from "../dictionary.ts";
import type { ImportedSuite, Task, TaskResult, UserTest } from "../engine/protocol.ts";
import { formatCount } from "../formatting.ts";
import { readUnicodeText } from "../sourceFile.ts";
import { currentJob } from "./analysis.ts";
import { runBackgroundJob } from "./backgroundJob.ts";
import { notice, showError } from "./notice.ts";
import { type Column, columns, copyWithTests, fillCells, testsKey } from "./tests.ts";
import { updateWorkspaceWithUndo, workspace, workspaceGeneration } from "./workspace.ts";

/** The encoding of the files that Excel saves as plain "CSV" in western locales. */
const SPREADSHEET_ENCODING = "Windows-1252";

/** Merges the tests in `files` (JSON or CSV) into the stored user tests. Stops at the first error, which stays displayed. */
export async function importTestFiles(files: File[]): Promise<void> {
  for (const file of files) {
    await importTestFile(file);
    if (notice.value?.isError) return;
  }
}

async function importTestFile(file: File): Promise<void> {
  const importText = async (text: string) => {
    const result = await runTask(`Reading ${file.name}`, {
      kind: "import",
      name: file.name,
      text,
      key: testsKey.value,
    });
    if (result?.suites) mergeSuites(result.suites, file.name);
  };
  const importLegacyFile = async () =>
    importText(new TextDecoder(SPREADSHEET_ENCODING).decode(await file.arrayBuffer()));
  await readUnicodeText(file).then(importText, (error) =>
    showError(`${file.name} was not imported`, error, {
      label: `Read as ${SPREADSHEET_ENCODING}`,
      run: importLegacyFile,
    }),
  );
}

/** Fills the table with the cells in `text`, starting at `column`. A header row selects columns by name. */
export async function pasteTable(text: string, testIndex: number, stepIndex: number, column: Column): Promise<void> {
  const key = testsKey.value;
  const followingColumns = columns.value.slice(columns.value.indexOf(column));
  const { cells, suites } = (await runTask("Pasting", { kind: "paste", text, key })) ?? {};
  if (suites) mergeSuites(suites, "the clipboard");
  else if (cells && key === testsKey.value)
    fillCells(testIndex, stepIndex, cells.columns.length > 0 ? cells.columns : followingColumns, cells.rows);
}

/** Runs `task` with all stored tests. Resolves to undefined if it fails, or if another workspace is opened meanwhile. */
async function runTask(description: string, task: Task): Promise<TaskResult | undefined> {
  const initialGeneration = workspaceGeneration.value;
  const job = currentJob.value;
  const tests = workspace.value.options.tests ?? {};
  const result = await runBackgroundJob(description, { ...job, inputs: { ...job.inputs, c_tests: [] }, tests, task });
  return workspaceGeneration.value === initialGeneration ? result : undefined;
}

/** Replaces each stored test that has the ID of an imported test or equals one, and appends the other imported tests. */
function mergeSuites(suites: ImportedSuite[], sourceName: string): void {
  let merged = workspace.value;
  let [importedCount, replacedCount] = [0, 0];
  for (const { label, key = label, tests: importedTests, storedIds } of suites) {
    const storedTests = getOwnValue(merged.options.tests, key) ?? [];
    const tests = [...storedTests];
    const unmatchedIndices = new Set(storedTests.keys());
    for (const test of importedTests.map((test): UserTest => ({ ...test, imported: true }))) {
      const isSameTest = (index: number) =>
        test.id
          ? test.id === (storedIds[index] ?? storedTests[index]?.id)
          : JSON.stringify(test) === JSON.stringify(storedTests[index]);
      const index = [...unmatchedIndices].find(isSameTest) ?? tests.length;
      if (unmatchedIndices.delete(index)) replacedCount++;
      tests[index] = test;
    }
    importedCount += importedTests.length;
    merged = copyWithTests(merged, key, tests);
  }
  const suffix = replacedCount > 0 ? `, replacing ${replacedCount} of yours` : "";
  updateWorkspaceWithUndo(merged, `Imported ${formatCount(importedCount, "test")} from ${sourceName}${suffix}.`);
}
