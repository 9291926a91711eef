// Derives the editor's annotations and diagnostics for the open file from the reports and the selection.

import { batch, computed } from "@preact/signals";
import type { FunctionReport, Location, Message, VerdictKey } from "fencepost";
import { translateAdvice } from "../advice.ts";
import { visibleViews } from "../course/course.ts";
import { describeConditionLetter, groupObligationsByCondition, listConditions } from "../reports.ts";
import { currentReport, displayedMutant, isRunning, jobStatus, selectFunction } from "../state/analysis.ts";
import {
  selectedConditionIndex,
  selectedMutantIndex,
  selectedStepIndex,
  selectedTestIndex,
  selectedView,
} from "../state/selection.ts";
import { workspace } from "../state/workspace.ts";
import { findMostSevere } from "../verdicts.ts";

export interface Annotations {
  verdicts: ({ location: Location } & VerdictKey)[];
  selection?: Location;
  /** The lines that the selected test executes, or that the selected mutant's reason refers to. */
  lines: number[];
  /** The values of each condition in the selected test, as letters of `Row.values`. */
  values: { location: Location; letters: string[] }[];
}

const openPath = computed(() => workspace.value.openPath);

/** Undefined while the analysis is running without a current report. The editor then keeps its decorations. */
export const annotations = computed((): Annotations | undefined => {
  const report = currentReport.value;
  if (!report && isRunning.value) return undefined;
  const isInOpenFile = ({ location }: { location: Location }) => location.file === openPath.value;
  const reports = jobStatus.value?.entries.flatMap((entry) => entry.report ?? []) ?? [];
  const verdicts = visibleViews.value.includes("Coverage") ? reports.flatMap(collectVerdicts).filter(isInOpenFile) : [];
  const result: Annotations = { verdicts, lines: [], values: [] };
  if (!report) return result;

  const mutant = displayedMutant.value;
  const selected = selectedView.value === "Mutants" ? mutant : report.conditions[selectedConditionIndex.value];
  if (selected && isInOpenFile(selected) && ["Coverage", "Mutants"].includes(selectedView.value))
    result.selection = selected.location;
  if (selectedView.value === "Mutants" && mutant && isInOpenFile(mutant)) result.lines = mutant.lines ?? [];
  if (selectedView.value === "Tests" && isInOpenFile(report)) {
    result.lines = report.tests[selectedTestIndex.value]?.steps[selectedStepIndex.value]?.path ?? [];
    result.values = collectConditionValues(report, selectedTestIndex.value).filter(isInOpenFile);
  }
  return result;
});

export const diagnostics = computed(() => {
  const { error, warnings = [], entries = [] } = jobStatus.value ?? {};
  const createDiagnostics = (severity: "error" | "warning", messages: (Message | null | undefined)[]) =>
    messages.flatMap((message) =>
      message?.location?.file === openPath.value
        ? { location: message.location, message: translateAdvice(message.text), severity }
        : [],
    );
  return [
    ...createDiagnostics("error", [error, ...entries.map((entry) => entry.error ?? entry.report?.reason)]),
    ...createDiagnostics("warning", [...warnings, ...entries.map((entry) => entry.report?.doubt)]),
  ];
});

/** Selects the innermost condition that contains `line` and `column`, and the enclosing function. */
export function selectConditionAt(line: number, column: number): void {
  const containsCursor = ({ location: range }: { location: Location }) =>
    range.file === openPath.value &&
    (line - range.line || column - range.column) >= 0 &&
    (line - range.end_line || column - range.end_column) <= 0;
  for (const { label, report } of jobStatus.value?.entries ?? []) {
    const conditionIndex = report?.conditions.findLastIndex(containsCursor) ?? -1;
    if (!report || conditionIndex < 0) continue;
    batch(() => {
      selectFunction(label);
      selectedConditionIndex.value = conditionIndex;
      const mutant = findMostSevere(report.mutants.filter(containsCursor));
      if (mutant) selectedMutantIndex.value = report.mutants.indexOf(mutant);
    });
    return;
  }
}

function collectVerdicts(report: FunctionReport): Annotations["verdicts"] {
  const groups =
    selectedView.value === "Mutants"
      ? [...Map.groupBy(report.mutants, ({ location }) => JSON.stringify(location)).values()].map((goals) => ({
          location: goals[0]?.location,
          goals,
        }))
      : groupObligationsByCondition(report).map((goals, index) => ({
          location: report.conditions[index]?.location,
          goals,
        }));
  return groups.flatMap(({ location, goals }) => {
    const goal = findMostSevere<VerdictKey>(goals);
    return location && goal ? { location, status: goal.status, justification: goal.justification } : [];
  });
}

function collectConditionValues(report: FunctionReport, testIndex: number): Annotations["values"] {
  return report.decisions.flatMap((decision) => {
    const rows = decision.rows?.filter((row) => row.test === testIndex) ?? [];
    return listConditions(decision.tree).flatMap((conditionIndex, letterIndex) => {
      const letters = [...new Set(rows.map((row) => row.values.charAt(letterIndex)))].filter(
        (letter) => describeConditionLetter(letter).role !== "skipped",
      );
      const location = report.conditions[conditionIndex]?.location;
      return location && letters.length > 0 ? { location, letters } : [];
    });
  });
}
