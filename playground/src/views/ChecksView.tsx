// The Checks view: the results of `fencepost check` for the selected function.

import { type Check, classifyVerdict, computeScore } from "fencepost";
import { useMemo } from "preact/hooks";
import { EmptyState } from "../components/controls.tsx";
import { Diagnostic } from "../components/Diagnostic.tsx";
import { JobProgress } from "../components/JobProgress.tsx";
import { usePagination } from "../components/usePagination.tsx";
import { EngineText, LineLink, StatusBadge, VerdictExplanation } from "../components/Verdict.tsx";
import type { Job } from "../engine/protocol.ts";
import { useJob } from "../engine/useJob.ts";
import { formatCount } from "../formatting.ts";
import { currentJob } from "../state/analysis.ts";
import { sortBySeverity } from "../verdicts.ts";

export function ChecksView({ label }: { label: string }) {
  const baseJob = currentJob.value;
  const checkJob = useMemo(
    (): Job => ({
      ...baseJob,
      options: { ...baseJob.options, command: "check" },
      inputs: { ...baseJob.inputs, c_tests: [] },
      tests: {},
      onlyLabel: label,
    }),
    [baseJob, label],
  );
  const { status, resumeJob } = useJob(checkJob);
  const entry = status?.entries.find((candidate) => candidate.label === label);
  const checks = entry?.report?.checks ?? [];
  const { assumed = [], listed = [] } = Object.groupBy(checks, (check) =>
    classifyVerdict(check) === "assumed" ? "assumed" : "listed",
  );
  const { items, pager } = usePagination(sortBySeverity(listed), 40, "checks");
  const error = status?.error ?? entry?.error ?? entry?.report?.reason;
  if (error) return <Diagnostic title="The checks cannot run." message={error} />;
  if (!entry?.report) return <JobProgress text="Checking…" statuses={[status]} onResume={resumeJob} />;
  if (checks.length === 0) {
    return (
      <EmptyState title="No findings">
        <p>This view looks for undefined behaviour, failing assertions and conditions that can never change.</p>
      </EmptyState>
    );
  }
  const score = computeScore(checks);
  return (
    <div class="stack">
      <section class="card">
        <h2>
          {formatCount(score.missed, "finding")}
          <span class="muted">
            {score.proved} proved safe, {score.assumed} assumed, {score.unknown} unknown
          </span>
        </h2>
        <ul class="goals">
          {items.map(([index, check]) => (
            <li key={index}>
              <StatusBadge {...check} />
              <div>
                <EngineText text={check.text} /> <span class="tag">{check.kind}</span>
                <VerdictExplanation verdict={check} />
              </div>
              <LineLink location={check.location} />
            </li>
          ))}
        </ul>
        {pager}
      </section>
      {assumed.length > 0 && <Contracts checks={assumed} />}
    </div>
  );
}

/** Lists each contract of the assumed `checks` once, with the lines that depend on it. */
function Contracts({ checks }: { checks: Check[] }) {
  const byContract = Map.groupBy(checks, ({ reason }) => reason ?? "");
  return (
    <section class="card" aria-label="Assumed">
      <h2>
        Assumed <span class="muted">contracts that nobody stated</span>
      </h2>
      <ul class="goals">
        {[...byContract].map(([contract, dependents]) => {
          const byLine = new Map(dependents.map(({ location }) => [`${location.file}:${location.line}`, location]));
          return (
            <li key={contract}>
              <StatusBadge status="assumed" />
              <div>
                <EngineText text={contract} />
                <p class="path">
                  {[...byLine].map(([key, location]) => (
                    <LineLink key={key} location={location} />
                  ))}
                </p>
              </div>
            </li>
          );
        })}
      </ul>
    </section>
  );
}
