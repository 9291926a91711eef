// The Project view: the scores of every file and function, with those that need attention first, and the gates.

import { computeScore, type FunctionReport, type ScoreSummary, type Verdict } from "fencepost";
import { Diagnostic } from "../components/Diagnostic.tsx";
import { JobProgress } from "../components/JobProgress.tsx";
import { CATEGORY_NAMES, formatPercentage, ScoreBar } from "../components/ScoreBar.tsx";
import { usePagination } from "../components/usePagination.tsx";
import type { FunctionEntry } from "../engine/protocol.ts";
import { formatCount } from "../formatting.ts";
import { listFailingTests } from "../reports.ts";
import { openFunction } from "../state/analysis.ts";
import { selectedView } from "../state/selection.ts";
import { workspace } from "../state/workspace.ts";
import { GateResults } from "./GateResults.tsx";
import { useProjectStatuses } from "./useProjectStatuses.ts";

/** The totals of a function, a file or the project. */
interface Totals {
  coverage: ScoreSummary;
  mutation: ScoreSummary;
  failingTestCount: number;
  /** The number of functions that are refused or have an error. */
  unanalysedCount: number;
  pendingCount: number;
}

interface Row {
  name: string;
  totals: Totals;
  /** Undefined in the row of a file. */
  entry?: FunctionEntry;
}

/** Caches the rows of functions, because the view renders again after each batch of results. */
const totalsCache = new WeakMap<FunctionEntry, Totals>();

export function ProjectView() {
  const { statuses, isComplete, resumeJobs } = useProjectStatuses();
  const entries = statuses.flatMap((status) => status.entries);
  const files = [...Map.groupBy(entries, ({ unit }) => unit)].map(([name, functions]) => ({
    name,
    totals: computeTotals(functions),
    functions,
  }));
  const rows = files
    .sort(compareAttention)
    .flatMap((file): Row[] => [file, ...file.functions.map(createFunctionRow).sort(compareAttention)]);
  const { items, pager } = usePagination(rows, 100, "rows");
  // `StatusMessage` shows the error of the live analysis, which is the first status.
  const errors = statuses
    .slice(1)
    .flatMap(({ job, error }) => (error ? { path: job.build.units[0]?.path, error } : []));
  return (
    <div class="stack">
      {!isComplete && <JobProgress text="Analysing all files…" statuses={statuses} onResume={resumeJobs} />}
      {isComplete && workspace.value.gates.length > 0 && <GateResults statuses={statuses} />}
      {errors.map(({ path, error }) => (
        <Diagnostic key={path} title={`${path} cannot be analysed.`} message={error} />
      ))}
      <section class="card">
        <table class="simple-table project-table" aria-label="Files and functions">
          <thead>
            <tr>
              <th>File or function</th>
              <th>Coverage</th>
              <th>Mutation score</th>
              <th>Needs attention</th>
            </tr>
          </thead>
          <tbody>
            {files.length > 1 && <ProjectRow name="All files" totals={computeTotals(entries)} />}
            {items.map(([, row]) => (
              <ProjectRow key={row.entry?.key ?? row.name} {...row} />
            ))}
          </tbody>
        </table>
        {pager}
      </section>
    </div>
  );
}

function ProjectRow({ name, totals, entry }: Row) {
  const { coverage, mutation, failingTestCount, unanalysedCount, pendingCount } = totals;
  const unanalysedText = entry?.error ? "error" : entry ? "refused" : `${unanalysedCount} not analysed`;
  const badges: [number, string, string][] = [
    [failingTestCount, "missed", formatCount(failingTestCount, "failing test")],
    [unanalysedCount, "missed", unanalysedText],
    [coverage.missed, "missed", `${coverage.missed} uncovered`],
    [mutation.missed, "missed", `${mutation.missed} survived`],
    [coverage.unknown + mutation.unknown, "unknown", `${coverage.unknown + mutation.unknown} unknown`],
    [pendingCount, "proved", entry ? "pending" : `${pendingCount} pending`],
  ];
  const showFunction = (target: FunctionEntry) => {
    openFunction(target);
    const isOnlyMutation = coverage.missed + coverage.unknown === 0 && mutation.missed + mutation.unknown > 0;
    selectedView.value = failingTestCount > 0 || target.error ? "Tests" : isOnlyMutation ? "Mutants" : "Coverage";
  };
  const renderScore = (score: ScoreSummary, goalKind: keyof typeof CATEGORY_NAMES) => (
    <td>
      <div class="inline-score">
        <span>{formatPercentage(score, "adjusted")}</span>
        {score.total > 0 && <ScoreBar score={score} names={CATEGORY_NAMES[goalKind]} />}
      </div>
    </td>
  );
  return (
    <tr class={entry ? undefined : "file-row"}>
      <th scope="row">
        {entry ? (
          <button type="button" class="link" onClick={() => showFunction(entry)}>
            <code>{name}</code>
          </button>
        ) : (
          name
        )}
      </th>
      {renderScore(coverage, "obligations")}
      {renderScore(mutation, "mutants")}
      <td>
        <div class="path">
          {badges
            .filter(([count]) => count > 0)
            .map(([, category, text]) => (
              <span key={text} class={`badge ${category}`}>
                {text}
              </span>
            ))}
        </div>
      </td>
    </tr>
  );
}

function createFunctionRow(entry: FunctionEntry): Row {
  const totals = totalsCache.get(entry) ?? computeTotals([entry]);
  totalsCache.set(entry, totals);
  return { name: entry.name, totals, entry };
}

function computeTotals(entries: FunctionEntry[]): Totals {
  const reports = entries.flatMap(({ report }) => report ?? []);
  const scoreGoals = (getGoals: (report: FunctionReport) => Verdict[]) => computeScore(reports.flatMap(getGoals));
  return {
    coverage: scoreGoals(({ obligations }) => obligations),
    mutation: scoreGoals(({ mutants }) => mutants),
    failingTestCount: reports.flatMap(listFailingTests).length,
    unanalysedCount: entries.filter(({ error, report }) => error ?? report?.reason).length,
    pendingCount: entries.filter(({ error, report }) => !error && !report).length,
  };
}

/** Orders by descending numbers of failing tests, then unanalysed functions, then missed goals, then unknown goals. */
function compareAttention({ totals: left }: Row, { totals: right }: Row): number {
  const countGoals = (totals: Totals, category: "missed" | "unknown") =>
    totals.coverage[category] + totals.mutation[category];
  return (
    right.failingTestCount - left.failingTestCount ||
    right.unanalysedCount - left.unanalysedCount ||
    countGoals(right, "missed") - countGoals(left, "missed") ||
    countGoals(right, "unknown") - countGoals(left, "unknown")
  );
}
