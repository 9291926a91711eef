// The dialog with the table of a class's results.

import { FilePicker, ScrollArea } from "../components/controls.tsx";
import { Diagnostic } from "../components/Diagnostic.tsx";
import {
  classResults,
  downloadClassTable,
  listLessonTitles,
  loadClassResults,
  type Outcome,
  type StudentRow,
} from "./results.ts";

/** The verdict category and the symbol of each outcome. */
const OUTCOME_STYLES: Record<Outcome, [string, string]> = {
  passed: ["met", "✓"],
  "not passed": ["missed", "✕"],
  "not started": ["proved", "–"],
  "cannot run": ["unknown", "!"],
  "other version": ["unknown", "≠"],
  "lesson not loaded": ["unknown", "?"],
};

export function ClassResults() {
  const { rows, errors, isGrading } = classResults.value;
  return (
    <>
      <p class="muted">
        Drop the files that your students exported on the page. Their tests are run again here, against the lessons of
        this page.
      </p>
      {errors.map((text) => (
        <Diagnostic key={text} title="Skipped" message={{ text }} />
      ))}
      {rows.length > 0 && <ClassTable rows={rows} />}
      <div class="toolbar">
        <FilePicker label="Add results…" accept=".json" multiple onPick={loadClassResults} />
        <button type="button" disabled={rows.length === 0} onClick={downloadClassTable}>
          Download the table
        </button>
        <span class="muted" role="status">
          {isGrading && "Grading…"}
        </span>
      </div>
    </>
  );
}

function ClassTable({ rows }: { rows: StudentRow[] }) {
  const titles = listLessonTitles(rows);
  const countPasses = (outcomes: Iterable<Outcome | undefined>) =>
    [...outcomes].filter((outcome) => outcome === "passed").length;
  return (
    <>
      <ScrollArea label="Results of the class">
        <table class="simple-table class-table">
          <thead>
            <tr>
              <th>Student</th>
              {titles.map((title) => (
                <th key={title}>
                  <span>{title}</span>
                </th>
              ))}
              <th>Passed</th>
            </tr>
          </thead>
          <tbody>
            {rows.map(({ student, fileName, outcomes }) => (
              <tr key={fileName + student}>
                <th scope="row" title={fileName}>
                  {student}
                </th>
                {titles.map((title) => (
                  <td key={title}>
                    <OutcomeIcon outcome={outcomes.get(title) ?? "not started"} />
                  </td>
                ))}
                <td>{countPasses(outcomes.values())}</td>
              </tr>
            ))}
            <tr>
              <th scope="row">Passed</th>
              {titles.map((title) => (
                <td key={title}>{countPasses(rows.map(({ outcomes }) => outcomes.get(title)))}</td>
              ))}
              <td />
            </tr>
          </tbody>
        </table>
      </ScrollArea>
      <p class="legend">
        {(Object.keys(OUTCOME_STYLES) as Outcome[]).map((outcome) => (
          <span key={outcome}>
            <OutcomeIcon outcome={outcome} /> {outcome}
          </span>
        ))}
      </p>
    </>
  );
}

function OutcomeIcon({ outcome }: { outcome: Outcome }) {
  const [category, symbol] = OUTCOME_STYLES[outcome];
  return (
    <span class={`symbol ${category}`} role="img" aria-label={outcome} title={outcome}>
      {symbol}
    </span>
  );
}
