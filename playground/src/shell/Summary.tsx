// The function selector and the selected function's raw and adjusted scores.

import { computeScore, type FunctionReport, type Verdict } from "fencepost";
import { isFailingCTest } from "../components/CTests.tsx";
import { Select } from "../components/controls.tsx";
import { CATEGORY_NAMES, formatCounts, formatPercentage, ScoreBar } from "../components/ScoreBar.tsx";
import { formatCount } from "../formatting.ts";
import { listFailingTests } from "../reports.ts";
import { currentReport, jobStatus, openFunction, report, selectedEntry } from "../state/analysis.ts";
import { selectTest } from "../state/selection.ts";
import { userTests } from "../state/tests.ts";
import { workspace } from "../state/workspace.ts";

export function Summary() {
  const displayedReport = report.value;
  const entries = jobStatus.value?.entries ?? [];
  const selectedLabel = selectedEntry.value?.label ?? displayedReport?.name;
  if (selectedLabel === undefined) return null;
  const refusedLabels = new Set(
    entries.filter((other) => other.report?.status === "refused").map(({ label }) => label),
  );
  const formatLabel = (label: string) => (refusedLabels.has(label) ? `${label} (refused)` : label);
  const labels = entries.length > 0 ? entries.map(({ label }) => label) : [selectedLabel];
  const handleFunctionChange = (label: string) => {
    const entry = entries.find((other) => other.label === label);
    if (entry) openFunction(entry);
  };
  const isAnalysed = displayedReport?.status === "analysed";
  return (
    <div class="summary">
      <div class="function">
        <Select
          label="Function"
          options={labels}
          value={selectedLabel}
          formatOption={formatLabel}
          onChange={handleFunctionChange}
        />
        {isAnalysed && (
          <small class="dim-when-stale">
            {describeSuite(displayedReport)} · {workspace.value.options.criteria.join(", ")}
          </small>
        )}
        <FailureLink />
      </div>
      {isAnalysed && <Score title="Coverage" goals={displayedReport.obligations} goalKind="obligations" />}
      {isAnalysed && <Score title="Mutation score" goals={displayedReport.mutants} goalKind="mutants" />}
    </div>
  );
}

function describeSuite({ tests }: FunctionReport): string {
  const cTestCount = jobStatus.value?.cTests.length ?? 0;
  const tableText = formatCount(tests.length, userTests.value ? "own test" : "generated test");
  if (cTestCount === 0) return tableText;
  return formatCount(cTestCount, "C test") + (tests.length > 0 ? `, ${tableText}` : "");
}

/** Shows the number of failing tests, which kill no mutant, and leads to the first one. */
function FailureLink() {
  const failingTests = listFailingTests(currentReport.value);
  const count = failingTests.length + (jobStatus.value?.cTests.filter(isFailingCTest).length ?? 0);
  if (count === 0) return null;
  return (
    <button type="button" class="badge missed" onClick={() => selectTest(failingTests[0] ?? 0)}>
      ✕ {formatCount(count, "failing test")}
    </button>
  );
}

function Score({ title, goals, goalKind }: { title: string; goals: Verdict[]; goalKind: keyof typeof CATEGORY_NAMES }) {
  const [score, names] = [computeScore(goals), CATEGORY_NAMES[goalKind]];
  return (
    <section
      class="score dim-when-stale"
      aria-label={title}
      title={`Raw: ${formatPercentage(score, "raw")} of all ${goalKind}`}
    >
      <p>
        {title} <b>{formatPercentage(score, "adjusted")}</b>
      </p>
      <ScoreBar score={score} names={names} />
      <small>{formatCounts(score, names)}</small>
    </section>
  );
}
