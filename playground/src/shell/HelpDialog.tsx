// The Help dialog: the meaning of each verdict, and the keyboard shortcuts.

import type { Status } from "fencepost";
import { StatusBadge } from "../components/Verdict.tsx";

const VERDICT_DESCRIPTIONS: Record<Status, string> = {
  covered: "A test meets the obligation.",
  uncovered: "Your tests miss it, and there is a test that meets it.",
  infeasible: "Proved: no test can meet it.",
  killed: "The mutant changes an output that a passing test checks.",
  trapped: "No killing test was found, but one in the suite makes the mutant undefined or endless. It counts as met.",
  survived: "The tests miss the mutant, and there is a test that kills or traps it.",
  equivalent: "Proved: no test tells the mutant from the original.",
  found: "An input causes a runtime error, or a condition can never change.",
  safe: "Proved: the operation never causes a runtime error.",
  assumed: "Safe only if callers or stubs keep a contract that nobody stated. Neither a finding nor a proof.",
  unknown: "Neither found nor proved. Its reason names the cause.",
};

export function HelpDialog() {
  return (
    <>
      <p>
        fencepost writes unit tests for C. An <b>obligation</b> is something that a test must do, such as stand on a
        comparison's boundary. A <b>mutant</b> is a copy of the code with one small fault, which good tests notice.
        Scores leave out only what was proved impossible.
      </p>
      <dl class="definition-list">
        {(Object.entries(VERDICT_DESCRIPTIONS) as [Status, string][]).map(([status, description]) => [
          <dt key={status}>
            <StatusBadge status={status} />
          </dt>,
          <dd key={description}>{description}</dd>,
        ])}
      </dl>
      <h3>Keys</h3>
      <dl class="definition-list">
        <dt>
          <kbd>Esc</kbd> <kbd>Tab</kbd>
        </dt>
        <dd>Leave the editor. Its cursor selects the condition that it is in.</dd>
        <dt>
          <kbd>←</kbd> <kbd>→</kbd>
        </dt>
        <dd>Move between views, or move the divider.</dd>
        <dt>
          <kbd>↑</kbd> <kbd>↓</kbd> <kbd>Enter</kbd>
        </dt>
        <dd>Move between the rows of the test table. In the last row, Enter adds a test.</dd>
        <dt>
          <kbd>Shift</kbd> <kbd>Enter</kbd>
        </dt>
        <dd>Add a step to the test of the current row.</dd>
      </dl>
    </>
  );
}
