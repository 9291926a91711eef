// The results of the tests in the workspace's C test files.

import type { CTest, CTestStatus, Verdict } from "fencepost";
import { formatCount } from "../formatting.ts";
import { jobStatus } from "../state/analysis.ts";
import { usePagination } from "./usePagination.tsx";
import { EngineText, LineLink } from "./Verdict.tsx";

const MAX_LISTED_NAME_COUNT = 3;

/** The verdict category whose style each status has, in descending order of severity. */
const STATUS_CATEGORIES: Record<CTestStatus, string> = {
  failed: "missed",
  undefined: "missed",
  unsupported: "unknown",
  ignored: "proved",
  passed: "met",
};

export function isFailingCTest({ status }: CTest): boolean {
  return STATUS_CATEGORIES[status] === "missed";
}

/** Names the C tests that meet the goal of `verdict`, if any do. */
export function CTestNames({ verdict: { c_tests: indices = [] } }: { verdict: Verdict }) {
  const names = indices.flatMap((index) => jobStatus.value?.cTests[index]?.name ?? []);
  if (names.length === 0) return null;
  return (
    <p class="reason">
      Met by <code>{names.slice(0, MAX_LISTED_NAME_COUNT).join(", ")}</code>
      {names.length > MAX_LISTED_NAME_COUNT && ` and ${names.length - MAX_LISTED_NAME_COUNT} more`}
    </p>
  );
}

export function CTestList({ tests }: { tests: CTest[] }) {
  const byStatus = Map.groupBy(tests, ({ status }): string => status);
  const { items, pager } = usePagination(
    Object.keys(STATUS_CATEGORIES).flatMap((status) => byStatus.get(status) ?? []),
    20,
    "C tests",
  );
  return (
    <section class="card" aria-label="C tests">
      <h2>
        {formatCount(tests.length, "C test")} <span class="muted">{byStatus.get("passed")?.length ?? 0} passed</span>
      </h2>
      <ul class="goals">
        {items.map(([index, { name, status, reason, location }]) => (
          <li key={index}>
            <span class={`badge ${STATUS_CATEGORIES[status]}`}>{status}</span>
            <div>
              <code>{name}</code>
              {reason && (
                <p class="reason">
                  <EngineText text={reason.text} />
                </p>
              )}
            </div>
            <LineLink location={reason?.location ?? location} withFile />
          </li>
        ))}
      </ul>
      {pager}
    </section>
  );
}
