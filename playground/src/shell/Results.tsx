// The results pane: the view tabs, the selected function's scores, and the active view or a status message.

import { EmptyState } from "../components/controls.tsx";
import { Diagnostic } from "../components/Diagnostic.tsx";
import { visibleViews } from "../course/course.ts";
import {
  isAwaitingResult,
  isMarkedStale,
  isStale,
  jobStatus,
  report,
  resumeAnalysis,
  selectedEntry,
} from "../state/analysis.ts";
import { selectedView, type View } from "../state/selection.ts";
import { userTests } from "../state/tests.ts";
import { isExercise, workspaceGeneration } from "../state/workspace.ts";
import { ChecksView } from "../views/ChecksView.tsx";
import { CompareView } from "../views/CompareView.tsx";
import { CoverageView } from "../views/CoverageView.tsx";
import { MutantsView } from "../views/MutantsView.tsx";
import { ProjectView } from "../views/ProjectView.tsx";
import { SettingsView } from "../views/SettingsView.tsx";
import { TestsView } from "../views/TestsView.tsx";
import { ReportNotes, Warnings } from "./ReportNotes.tsx";
import { Summary } from "./Summary.tsx";

export function Results() {
  const views = visibleViews.value;
  const activeView = views.includes(selectedView.value) ? selectedView.value : "Tests";
  const handleArrowKey = (event: KeyboardEvent) => {
    const offset = event.key === "ArrowRight" ? 1 : event.key === "ArrowLeft" ? -1 : 0;
    if (offset === 0) return;
    selectedView.value = views.at((views.indexOf(activeView) + offset) % views.length) ?? activeView;
    document.getElementById(`tab-${selectedView.value}`)?.focus();
  };
  return (
    <section
      class={`results ${isMarkedStale.value ? "stale" : ""}`}
      aria-label="Results"
      aria-busy={isAwaitingResult.value}
    >
      <div class="pane-bar">
        <div class="tabs" role="tablist" aria-label="Views" onKeyDown={handleArrowKey}>
          {views.map((name) => (
            <button
              type="button"
              role="tab"
              key={name}
              id={`tab-${name}`}
              aria-selected={name === activeView}
              tabIndex={name === activeView ? 0 : -1}
              onClick={() => {
                selectedView.value = name;
              }}
            >
              {name}
            </button>
          ))}
        </div>
        {isMarkedStale.value && report.value && <span class="badge unknown end">Out of date</span>}
      </div>
      {!isExercise.value && <Summary />}
      <div
        class={`view view-${activeView.toLowerCase()}`}
        role="tabpanel"
        aria-labelledby={`tab-${activeView}`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
        tabIndex={0}
        key={`${workspaceGeneration.value} ${activeView}`}
      >
        <div class="status-message">
          <StatusMessage activeView={activeView} />
        </div>
        <ViewContent activeView={activeView} />
        {activeView !== "Settings" && activeView !== "Project" && report.value && !isExercise.value && (
          <ReportNotes report={report.value} />
        )}
      </div>
    </section>
  );
}

function ViewContent({ activeView }: { activeView: View }) {
  const analysedReport = report.value?.status === "analysed" ? report.value : undefined;
  if (activeView === "Settings") return <SettingsView />;
  if (activeView === "Project") return <ProjectView />;
  // Invalid user tests must remain visible so that the user can correct them.
  if (activeView === "Tests" && (analysedReport || (selectedEntry.value?.error && userTests.value)))
    return <TestsView report={analysedReport} />;
  if (!analysedReport) return null;
  if (activeView === "Coverage") return <CoverageView report={analysedReport} />;
  if (activeView === "Mutants") return <MutantsView report={analysedReport} />;
  const label = selectedEntry.value?.label ?? analysedReport.name;
  return activeView === "Compare" ? <CompareView label={label} /> : <ChecksView label={label} />;
}

function StatusMessage({ activeView }: { activeView: View }) {
  const { state, error, entries } = jobStatus.value ?? {};
  const resumeButton = (
    <button type="button" onClick={resumeAnalysis}>
      Run again
    </button>
  );
  if (error && state === "failed") return <Diagnostic title="Error" message={error} />;
  if (error && isStale.value) {
    return (
      <Diagnostic title="The engine crashed. The workspace is unchanged." message={error}>
        {resumeButton}
      </Diagnostic>
    );
  }
  if (activeView === "Project") return null;
  if (state === "stopped" && isStale.value) {
    return (
      <Diagnostic title="Stopped" message={{ text: "The analysis of this function did not finish." }} isWarning>
        {resumeButton}
      </Diagnostic>
    );
  }
  if (selectedEntry.value?.error) {
    return activeView === "Tests" && userTests.value ? null : (
      <Diagnostic title="Error" message={selectedEntry.value.error} />
    );
  }
  const reason = selectedEntry.value?.report?.reason;
  if (reason) return <Diagnostic title={`${selectedEntry.value?.name} cannot be analysed.`} message={reason} />;
  if (report.value || activeView === "Settings") return null;
  if (state !== "done" || entries?.length) return <EmptyState title="Analysing…" />;
  return (
    <EmptyState title="No function yet">
      <p>Write a C function, or drop files on the page.</p>
      <Warnings />
    </EmptyState>
  );
}
