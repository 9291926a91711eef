// The warnings, notes and assumptions that qualify the verdicts of the selected function.

import type { FunctionReport, Message } from "fencepost";
import { Diagnostic } from "../components/Diagnostic.tsx";
import { EngineText } from "../components/Verdict.tsx";
import { formatCount } from "../formatting.ts";
import { jobStatus, selectedEntry } from "../state/analysis.ts";

export function ReportNotes({ report: { doubt, notes = [], assumptions } }: { report: FunctionReport }) {
  const warningCount = listWarnings().length;
  return (
    <div class="report-notes">
      {doubt && <Diagnostic title="A missing header may change this function." message={doubt} isWarning />}
      {notes.map((text) => (
        <Diagnostic key={text} title="Note" message={{ text }} isWarning />
      ))}
      {warningCount > 0 && (
        <details>
          <summary>{formatCount(warningCount, "warning")}</summary>
          <Warnings />
        </details>
      )}
      {assumptions.length > 0 && (
        <details>
          <summary>Proofs rest on {formatCount(assumptions.length, "assumption")}</summary>
          <ul>
            {assumptions.map((text) => (
              <li key={text}>
                <EngineText text={text} />
              </li>
            ))}
          </ul>
        </details>
      )}
    </div>
  );
}

export function Warnings() {
  return (
    <>
      {listWarnings()
        .slice(0, 50)
        .map((warning, index) => (
          <Diagnostic key={index} title="Warning" message={warning} isWarning />
        ))}
    </>
  );
}

function listWarnings(): Message[] {
  return [...(selectedEntry.value?.warnings ?? []), ...(jobStatus.value?.warnings ?? [])];
}
