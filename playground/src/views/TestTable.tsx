// The editable test table, with a row per step and a column per input or output. An empty output cell shows the
// computed value, in parentheses if the test does not check it. A value entered there becomes the expected value.

import { type FunctionReport, getComputedOutputs, type Test } from "fencepost";
import { CrossButton, ScrollArea, Select } from "../components/controls.tsx";
import { scrollRowIntoView } from "../components/scroll.ts";
import { usePagination } from "../components/usePagination.tsx";
import { getOwnValue } from "../dictionary.ts";
import { formatTestName } from "../formatting.ts";
import { currentReport } from "../state/analysis.ts";
import { selectedStepIndex, selectedTestIndex, selectTest } from "../state/selection.ts";
import { pasteTable } from "../state/testImport.ts";
import {
  addEmptyTest,
  addStep,
  type Column,
  columns,
  fillCells,
  formatValue,
  removeColumn,
  removeStep,
  renameColumn,
  userTests,
} from "../state/tests.ts";

const RENAME_PROMPT = "Rename to…";

interface Props {
  tests: Test[];
  report?: FunctionReport;
  isEditable: boolean;
}

export function TestTable({ tests, report, isEditable }: Props) {
  const rows = tests.flatMap(({ steps }, testIndex) =>
    steps.map((values, stepIndex) => ({ testIndex, stepIndex, values, steps })),
  );
  const selectedRowIndex = rows.findIndex(
    ({ testIndex, stepIndex }) => testIndex === selectedTestIndex.value && stepIndex === selectedStepIndex.value,
  );
  const columnPage = usePagination(columns.value, 24, "columns");
  const rowPage = usePagination(rows, 40, "rows", Math.max(selectedRowIndex, 0));
  const visibleColumns = columnPage.items.map(([, column]) => column);
  const inputCount = visibleColumns.filter((column) => column.direction === "inputs").length;
  const getColumnClass = (index: number) => (index === inputCount ? "first-output" : undefined);
  const handleKey = (event: KeyboardEvent, rowIndex: number, columnIndex: number) => {
    const isEnter = event.key === "Enter";
    const offset = isEnter || event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (offset === 0) return;
    event.preventDefault();
    const targetRow = rows[rowIndex + offset];
    if (isEnter && isEditable && event.shiftKey) appendRow(rows[rowIndex]?.testIndex, columnIndex);
    else if (targetRow) focusCell(targetRow.testIndex, targetRow.stepIndex, columnIndex);
    else if (isEnter && isEditable) appendRow(undefined, columnIndex);
  };
  // Only one row is in the tab order. Otherwise tabbing to the toolbar would select each row on the way.
  const tabbableRowIndex = rowPage.items.some(([index]) => index === selectedRowIndex)
    ? selectedRowIndex
    : rowPage.items[0]?.[0];
  return (
    <div class="test-table">
      <ScrollArea label="Test table">
        <table>
          <thead>
            <tr class="column-groups">
              <td />
              {inputCount > 0 && <th colSpan={inputCount}>Inputs</th>}
              {visibleColumns.length > inputCount && (
                <th colSpan={visibleColumns.length - inputCount} class="first-output">
                  Outputs
                </th>
              )}
              <td />
            </tr>
            <tr>
              <th>Test</th>
              {visibleColumns.map((column, index) => (
                <th key={column.direction + column.name} class={getColumnClass(index)}>
                  <code>
                    {column.name.split(/(?=->|\.)/).map((part, partIndex) => (
                      <span key={partIndex}>{part}</span>
                    ))}
                  </code>
                  <small>{column.signal?.ty}</small>
                  {!column.signal && <ColumnRepair column={column} />}
                </th>
              ))}
              <td />
            </tr>
          </thead>
          <tbody>
            {rowPage.items.map(([rowIndex, { testIndex, stepIndex, values, steps }]) => {
              const name =
                steps.length > 1 ? `${formatTestName(testIndex)}.${stepIndex + 1}` : formatTestName(testIndex);
              const isUserTest = testIndex < (userTests.value?.length ?? 0);
              const canEdit = isEditable && (isUserTest || !userTests.value);
              const hasFailure = currentReport.value?.failures?.some((failure) => failure.test === testIndex);
              const reportedStep = report?.tests[testIndex]?.steps[stepIndex];
              const computedOutputs = reportedStep && getComputedOutputs(reportedStep);
              const tabIndex = rowIndex === tabbableRowIndex ? 0 : -1;
              const isImported = userTests.value?.[testIndex]?.imported;
              return (
                <tr
                  key={rowIndex}
                  ref={rowIndex === selectedRowIndex ? scrollRowIntoView : undefined}
                  class={`${rowIndex === selectedRowIndex ? "selected" : ""} ${stepIndex > 0 ? "continued" : ""}`}
                >
                  <th>
                    <button
                      type="button"
                      class="borderless"
                      tabIndex={tabIndex}
                      onClick={() => selectTest(testIndex, stepIndex)}
                    >
                      {name} {hasFailure && <span class="badge missed">fails</span>}
                    </button>
                  </th>
                  {visibleColumns.map((column, index) => {
                    const isInput = column.direction === "inputs";
                    const storedValue =
                      (isUserTest || isInput ? getOwnValue(values[column.direction], column.name) : undefined) ?? "";
                    const value = isUserTest ? storedValue : formatValue(column.name, storedValue);
                    const computedValue = formatValue(column.name, getOwnValue(computedOutputs, column.name) ?? "");
                    const placeholder = isInput
                      ? "·"
                      : isImported && computedValue
                        ? `(${computedValue})`
                        : computedValue;
                    return (
                      <td key={column.direction + column.name} class={getColumnClass(index)}>
                        <input
                          aria-label={`${name} ${isInput ? "" : "expected "}${column.name}`}
                          class={column.direction}
                          value={value}
                          placeholder={placeholder}
                          size={Math.max(3, value.length, placeholder.length)}
                          readOnly={!canEdit}
                          tabIndex={tabIndex}
                          spellcheck={false}
                          autocomplete="off"
                          autocapitalize="off"
                          onFocus={() => selectTest(testIndex, stepIndex)}
                          onInput={(event) => fillCells(testIndex, stepIndex, [column], [[event.currentTarget.value]])}
                          onPaste={(event) => canEdit && handlePaste(event, testIndex, stepIndex, column)}
                          onKeyDown={(event) => handleKey(event, rowIndex, index)}
                        />
                      </td>
                    );
                  })}
                  <td class="remove">
                    {canEdit && (
                      <CrossButton
                        label={`Remove ${name}`}
                        tabIndex={tabIndex}
                        onClick={() => removeStep(testIndex, stepIndex)}
                      />
                    )}
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </ScrollArea>
      {rowPage.pager}
      {columnPage.pager}
    </div>
  );
}

/** Offers to rename or remove `column`, which is not an input or output of the function. */
function ColumnRepair({ column }: { column: Column }) {
  const names = columns.value
    .filter(({ signal, direction }) => signal && direction === column.direction)
    .map(({ name }) => name);
  return (
    <div class="column-repair">
      <Select
        label={`Rename ${column.name}`}
        options={[RENAME_PROMPT, ...names]}
        value={RENAME_PROMPT}
        onChange={(name) => renameColumn(column, name)}
      />
      <button type="button" class="link" onClick={() => removeColumn(column)}>
        Remove column
      </button>
    </div>
  );
}

/** Passes clipboard text with a separator to the engine's table reader. Other text is pasted into the cell. */
function handlePaste(event: ClipboardEvent, testIndex: number, stepIndex: number, column: Column): void {
  const text = event.clipboardData?.getData("text/plain") ?? "";
  if (!/[\t\r\n;,]/.test(text)) return;
  event.preventDefault();
  void pasteTable(text, testIndex, stepIndex, column);
}

/** Appends a test, or a step to the test at `testIndex`. Then focuses the new row's input at `columnIndex`. */
export function appendRow(testIndex?: number, columnIndex = 0): void {
  if (testIndex === undefined) addEmptyTest();
  else addStep(testIndex);
  const tests = userTests.value ?? [];
  const index = testIndex ?? tests.length - 1;
  focusCell(index, (tests[index]?.steps.length ?? 1) - 1, columnIndex);
}

function focusCell(testIndex: number, stepIndex: number, columnIndex: number): void {
  selectTest(testIndex, stepIndex);
  // Preact has already queued the microtask that renders the selection, so this one runs after it.
  queueMicrotask(() => {
    const input = document.querySelectorAll<HTMLInputElement>(".test-table .selected input")[columnIndex];
    input?.focus();
    input?.select();
  });
}
