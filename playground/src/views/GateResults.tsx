// Shows whether the CLI would pass with the workspace's gates as `--fail-under`.

import { evaluateGates, type Report } from "fencepost";
import { isFailingCTest } from "../components/CTests.tsx";
import { EngineText } from "../components/Verdict.tsx";
import { getOwnValue } from "../dictionary.ts";
import { catchInputError } from "../engine/inputError.ts";
import type { JobStatus } from "../engine/runner.ts";
import { workspace } from "../state/workspace.ts";

export function GateResults({ statuses }: { statuses: JobStatus[] }) {
  const failures = listFailures(statuses);
  return (
    <section class={`diagnostic ${failures.length > 0 ? "missed" : "met"}`} aria-label="Gates">
      <p>
        <strong>{failures.length > 0 ? "The gates fail:" : "The gates pass:"}</strong>{" "}
        <code>{workspace.value.gates.join(" ")}</code>
      </p>
      {failures.map((text) => (
        <p key={text}>
          <EngineText text={text} />
        </p>
      ))}
    </section>
  );
}

/** Returns a message for each cause that fails the run of the finished jobs `statuses`. */
function listFailures(statuses: JobStatus[]): string[] {
  const { gates, build, options } = workspace.value;
  const entries = statuses.flatMap((status) => status.entries);
  const functions = entries.flatMap(({ report }) => report ?? []);
  const report: Report = { schema: 1, command: options.command, target: build.target, functions, warnings: [] };
  const reviewedTestCount = entries.reduce((total, entry) => total + (entry.reviewedTestCount ?? 0), 0);
  const context = { options: { ...options, tests: null }, reviewed_test_count: reviewedTestCount };
  const { value: messages = [], error } = catchInputError(() => evaluateGates(gates, report, context));
  const hasFailingTest =
    functions.some(({ failures }) => failures?.length) || statuses.some(({ cTests }) => cTests.some(isFailingCTest));
  const hasRefusedTests = statuses.some(({ job, entries }) =>
    entries.some(({ key, report }) => report?.reason && getOwnValue(job.tests, key)?.length),
  );
  return [
    ...messages,
    ...(error ? [error.text] : []),
    ...(hasFailingTest ? ["a test fails"] : []),
    ...(hasRefusedTests ? ["a function that has tests is refused"] : []),
    ...([...statuses, ...entries].some((item) => item.error) ? ["a file or function has an error"] : []),
  ];
}
