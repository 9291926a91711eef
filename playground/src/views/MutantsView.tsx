// The Mutants view: a diff of the selected mutant, and the kill matrix of mutants against tests.

import { classifyVerdict, computeScore, type FunctionReport, type Mutant } from "fencepost";
import { useState } from "preact/hooks";
import { CTestNames } from "../components/CTests.tsx";
import { EmptyState, ScrollArea, SegmentedControl } from "../components/controls.tsx";
import { MutantDiff } from "../components/MutantDiff.tsx";
import { CATEGORIES, CATEGORY_NAMES, type CategoryNames, formatCategory } from "../components/ScoreBar.tsx";
import { scrollRowIntoView } from "../components/scroll.ts";
import { usePagination } from "../components/usePagination.tsx";
import { LineLink, StatusBadge, StatusIcon, TestLinks, VerdictExplanation } from "../components/Verdict.tsx";
import { formatTestName } from "../formatting.ts";
import { displayedMutant, revealLocation } from "../state/analysis.ts";
import { selectedMutantIndex, selectTest } from "../state/selection.ts";
import { getSeverityOrder } from "../verdicts.ts";

export function MutantsView({ report }: { report: FunctionReport }) {
  const [requestedFilter, setFilter] = useState<keyof CategoryNames | "total">("total");
  const { mutants } = report;
  const selected = displayedMutant.value;
  if (!selected) {
    return (
      <EmptyState title="No mutants">
        <p>The chosen operators find nothing to change in this function. Settings has more of them.</p>
      </EmptyState>
    );
  }
  const score = computeScore(mutants);
  const severityOrder = getSeverityOrder();
  const categories = CATEGORIES.toSorted((left, right) => severityOrder.indexOf(left) - severityOrder.indexOf(right));
  const filters = ["total" as const, ...categories.filter((category) => score[category] > 0)];
  const filter = filters.includes(requestedFilter) ? requestedFilter : "total";
  return (
    <div class="stack fill-height">
      <section class="card" aria-label="Selected mutant">
        <h2>
          <StatusBadge {...selected} /> <LineLink location={selected.location} />
          <span class="tag">{selected.operator}</span>
          {selected.tests.length > 0 && (
            <span class="muted">
              by <TestLinks tests={selected.tests} limit={4} />
            </span>
          )}
        </h2>
        <MutantDiff mutant={selected} />
        <CTestNames verdict={selected} />
        <VerdictExplanation
          verdict={selected}
          action={selected.status === "survived" ? "Add the killing test" : undefined}
        />
      </section>
      <div class="toolbar">
        <SegmentedControl
          label="Mutants to show"
          options={filters}
          value={filter}
          onChange={setFilter}
          formatOption={(key) =>
            `${score[key]} ${key === "total" ? "in all" : formatCategory(key, score, CATEGORY_NAMES.mutants)}`
          }
        />
      </div>
      <KillMatrix
        report={report}
        mutants={mutants.filter((mutant) => filter === "total" || classifyVerdict(mutant) === filter)}
        selected={selected}
      />
    </div>
  );
}

function KillMatrix({ report, mutants, selected }: { report: FunctionReport; mutants: Mutant[]; selected: Mutant }) {
  const rowPage = usePagination(mutants, 56, "mutants", Math.max(mutants.indexOf(selected), 0));
  const columnPage = usePagination(report.tests, 30, "tests");
  const selectMutant = (mutant: Mutant) => {
    selectedMutantIndex.value = report.mutants.indexOf(mutant);
    revealLocation(mutant.location);
  };
  return (
    <div class="matrix">
      <ScrollArea label="Which test kills which mutant">
        <table>
          <thead>
            <tr>
              <th>Mutant</th>
              {columnPage.items.map(([testIndex]) => (
                <th key={testIndex}>
                  <button type="button" class="borderless" onClick={() => selectTest(testIndex)}>
                    {formatTestName(testIndex)}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rowPage.items.map(([rowIndex, mutant]) => (
              <tr
                key={rowIndex}
                ref={mutant === selected ? scrollRowIntoView : undefined}
                class={mutant === selected ? "selected" : undefined}
              >
                <th>
                  <button
                    type="button"
                    class="row"
                    aria-current={mutant === selected}
                    onClick={() => selectMutant(mutant)}
                  >
                    <StatusIcon {...mutant} />
                    <code title={`${mutant.original} → ${mutant.replacement}`}>{mutant.replacement}</code>
                    <span class="muted">line {mutant.location.line}</span>
                  </button>
                </th>
                {columnPage.items.map(([testIndex]) => (
                  <td key={testIndex}>
                    {mutant.tests.includes(testIndex) && (
                      <span class="kill" role="img" aria-label={mutant.status === "trapped" ? "traps" : "kills"} />
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </ScrollArea>
      <div class="toolbar">
        {rowPage.pager}
        {columnPage.pager}
      </div>
    </div>
  );
}
