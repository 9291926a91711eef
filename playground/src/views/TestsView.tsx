// The Tests view: the editable test table and the details of the selected test.

import { computeScore, type FunctionReport, getComputedOutputs, type Test } from "fencepost";
import { CTestList } from "../components/CTests.tsx";
import { EmptyState, FilePicker, SegmentedControl } from "../components/controls.tsx";
import { Diagnostic } from "../components/Diagnostic.tsx";
import { LetterLegend } from "../components/LetterLegend.tsx";
import { usePagination } from "../components/usePagination.tsx";
import { EngineText, ValueList } from "../components/Verdict.tsx";
import { formatCount, formatTestName } from "../formatting.ts";
import { currentReport, jobStatus, revealLocation, selectedEntry } from "../state/analysis.ts";
import { selectedStepIndex, selectedTestIndex } from "../state/selection.ts";
import { importTestFiles } from "../state/testImport.ts";
import {
  addTests,
  adoptTests,
  orphanedKeys,
  recordOutputs,
  removeOrphanedTests,
  replaceTests,
  showGeneratedTests,
  storedTests,
  userTests,
} from "../state/tests.ts";
import { isExercise, workspace } from "../state/workspace.ts";
import { TestDiagram } from "./TestDiagram.tsx";
import { appendRow, TestTable } from "./TestTable.tsx";

const SUITES = ["Generated", "My tests"] as const;

/** `report` is undefined if the user tests are invalid and no previous analysis succeeded. */
export function TestsView({ report }: { report?: FunctionReport }) {
  const activeUserTests = userTests.value;
  const generatedTests =
    !activeUserTests || workspace.value.options.kill ? report?.tests.filter(({ given }) => !given) : undefined;
  const tests = [...(activeUserTests ?? []), ...(generatedTests ?? [])];
  const isEditable = activeUserTests !== undefined || !storedTests.value?.length;
  const selected = report?.tests[selectedTestIndex.value];
  const cTests = jobStatus.value?.cTests ?? [];
  return (
    <div class="stack">
      <div class="toolbar">
        {!isExercise.value && (
          <SegmentedControl
            label="Suite"
            options={SUITES}
            value={activeUserTests ? "My tests" : "Generated"}
            onChange={(suite) => showGeneratedTests(suite === "Generated")}
          />
        )}
        {isEditable ? (
          <>
            <button type="button" onClick={() => appendRow()}>
              Add test
            </button>
            <button
              type="button"
              disabled={!tests[selectedTestIndex.value]}
              onClick={() => appendRow(selectedTestIndex.value)}
            >
              Add step
            </button>
          </>
        ) : (
          <button type="button" onClick={() => addTests([])}>
            Copy to my tests
          </button>
        )}
        {!isExercise.value && <FilePicker label="Import…" accept=".json,.csv" multiple onPick={importTestFiles} />}
        {activeUserTests && activeUserTests.length > 0 && (
          <button type="button" onClick={() => replaceTests([])}>
            Clear
          </button>
        )}
      </div>
      {!isExercise.value && orphanedKeys.value.map((key) => <OrphanedTests key={key} orphanedKey={key} />)}
      {cTests.length > 0 && <CTestList tests={cTests} />}
      {tests.length > 0 && <TestTable tests={tests} report={report} isEditable={isEditable} />}
      {tests.length + cTests.length === 0 && (
        <EmptyState title="No tests yet">
          <p>Add a test and type its inputs, or paste rows from a spreadsheet into it.</p>
        </EmptyState>
      )}
      {selectedEntry.value?.error && <Diagnostic title="These tests cannot run." message={selectedEntry.value.error} />}
      {currentReport.value?.failures?.slice(0, 5).map(({ test, text }, index) => (
        <Diagnostic key={index} title={`${formatTestName(test)} fails.`} message={{ text }} />
      ))}
      {report && selected && !selectedEntry.value?.error && <TestDetails report={report} test={selected} />}
    </div>
  );
}

function OrphanedTests({ orphanedKey }: { orphanedKey: string }) {
  return (
    <Diagnostic
      title="Tests without a function"
      message={{ text: `You have tests for \`${orphanedKey}\`, which the analysed files do not define.` }}
      isWarning
    >
      <div class="toolbar">
        <button type="button" onClick={() => adoptTests(orphanedKey)}>
          Use them for this function
        </button>
        <button type="button" onClick={() => removeOrphanedTests(orphanedKey)}>
          Remove them
        </button>
      </div>
    </Diagnostic>
  );
}

function TestDetails({ report, test }: { report: FunctionReport; test: Test }) {
  const index = selectedTestIndex.value;
  const step = test.steps[selectedStepIndex.value] ?? test.steps[0];
  const coveredObligations = report.obligations.filter(({ tests }) => tests.includes(index));
  const mutantScore = computeScore(report.mutants.filter(({ tests }) => tests.includes(index)));
  const pathPage = usePagination(step?.path ?? [], 60, "lines");
  const obligationPage = usePagination(coveredObligations, 12, "obligations");
  const createLineLocation = (line: number) => ({ ...report.location, line, column: 1, end_line: line, end_column: 1 });
  return (
    <section class="card dim-when-stale" aria-label="Selected test">
      <h2>
        {formatTestName(index)} {test.name}
        {test.steps.length > 1 && ` step ${selectedStepIndex.value + 1} of ${test.steps.length}`}
        {!isExercise.value && (
          <span class="muted">
            meets {formatCount(coveredObligations.length, "obligation")} and{" "}
            {mutantScore.trapped > 0 ? "kills or traps" : "kills"} {formatCount(mutantScore.met, "mutant")}
          </span>
        )}
      </h2>
      {test.note && <p>{test.note}</p>}
      {userTests.value?.[index]?.imported && (
        <p class="reason">
          Imported: it expects only the outputs that it lists{test.strict && ", and no other call or write"}.{" "}
          <button type="button" class="link" onClick={() => recordOutputs(index)}>
            Expect the computed outputs
          </button>
        </p>
      )}
      {test.flags?.map((flag) => (
        <p class="reason" key={flag}>
          <EngineText text={flag} />
        </p>
      ))}
      <dl class="definition-list">
        <dt>Inputs</dt>
        <dd>
          <ValueList values={step?.inputs ?? {}} />
        </dd>
        <dt>Outputs</dt>
        <dd>
          <ValueList values={step ? getComputedOutputs(step) : {}} />
        </dd>
        {step && <TestDiagram report={report} step={step} />}
        <dt>Path</dt>
        <dd class="path">
          {pathPage.items.map(([itemIndex, line]) => (
            <button
              type="button"
              class="chip"
              key={itemIndex}
              title={`Line ${line}`}
              onClick={() => revealLocation(createLineLocation(line))}
            >
              {line}
            </button>
          ))}
          {pathPage.pager}
        </dd>
        <dt>{test.steps.length > 1 ? "In all steps" : "In the source"}</dt>
        <dd>
          <LetterLegend />
        </dd>
        {!isExercise.value && coveredObligations.length > 0 && (
          <>
            <dt>Meets</dt>
            <dd>
              {obligationPage.items.map(([itemIndex, obligation]) => (
                <p key={itemIndex}>
                  <EngineText text={obligation.text} /> <span class="tag">{obligation.criterion}</span>
                </p>
              ))}
              {obligationPage.pager}
            </dd>
          </>
        )}
      </dl>
    </section>
  );
}
