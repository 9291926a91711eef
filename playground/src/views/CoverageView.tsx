// The Coverage view: lists all conditions, and shows the selected condition's boundary, masking and obligations.

import { classifyVerdict, computeScore, type Decision, type FunctionReport, type Obligation } from "fencepost";
import { useMemo } from "preact/hooks";
import { CTestNames } from "../components/CTests.tsx";
import { EmptyState } from "../components/controls.tsx";
import { scrollRowIntoView } from "../components/scroll.ts";
import { usePagination } from "../components/usePagination.tsx";
import {
  EngineText,
  LineLink,
  StatusBadge,
  StatusIcon,
  TestLinks,
  VerdictExplanation,
} from "../components/Verdict.tsx";
import { getOutcomeObligations, groupObligationsByCondition, listConditions } from "../reports.ts";
import { revealLocation } from "../state/analysis.ts";
import { selectedConditionIndex } from "../state/selection.ts";
import { findMostSevere, sortBySeverity } from "../verdicts.ts";
import { Masking } from "./Masking.tsx";
import { NumberLine } from "./NumberLine.tsx";

export function CoverageView({ report }: { report: FunctionReport }) {
  const index = Math.min(selectedConditionIndex.value, report.conditions.length - 1);
  const condition = report.conditions[index];
  const decision = report.decisions[condition?.decision ?? -1];
  const { statements = [], caseLabels = [] } = Object.groupBy(
    report.obligations.filter((obligation) => obligation.location),
    ({ criterion }) => (criterion === "statement" ? "statements" : "caseLabels"),
  );
  if (!condition && statements.length + caseLabels.length === 0) {
    return (
      <EmptyState title="Nothing to cover">
        <p>This function has no decision.</p>
      </EmptyState>
    );
  }
  const conditionObligations = report.obligations.filter((obligation) => obligation.condition === index);
  const boundaries = Map.groupBy(
    conditionObligations.filter((obligation) => obligation.point != null),
    (obligation) => obligation.criterion,
  );
  return (
    <div class="coverage-layout">
      <ConditionList report={report} selectedIndex={index} />
      <div class="stack">
        {condition && decision && (
          <>
            {[...boundaries].map(([criterion, points]) => (
              <section class="card" key={criterion}>
                <h2>
                  Boundary of <code>{condition.text}</code> <span class="tag">{criterion}</span>
                </h2>
                <NumberLine report={report} condition={condition} points={points} />
              </section>
            ))}
            <Masking key={index} report={report} decision={decision} selectedIndex={index} />
            <ObligationList
              title="Obligations"
              obligations={[...conditionObligations, ...getOutcomeObligations(report, condition.decision)]}
            />
          </>
        )}
        <ObligationList title="Case labels" obligations={caseLabels} />
        <ObligationList title="Statements" obligations={statements} />
      </div>
    </div>
  );
}

function ConditionList({ report, selectedIndex }: { report: FunctionReport; selectedIndex: number }) {
  const groups = useMemo(() => groupObligationsByCondition(report), [report]);
  const { items, pager } = usePagination(report.decisions, 30, "decisions", report.conditions[selectedIndex]?.decision);
  const selectCondition = (index: number) => {
    selectedConditionIndex.value = index;
    const condition = report.conditions[index];
    if (condition) revealLocation(condition.location);
  };
  const renderConditions = (decision: Decision) =>
    listConditions(decision.tree).map((index) => {
      const goals = groups[index] ?? [];
      const [goal, score] = [findMostSevere(goals), computeScore(goals)];
      return (
        <button
          type="button"
          class="row"
          key={index}
          ref={index === selectedIndex ? scrollRowIntoView : undefined}
          aria-current={index === selectedIndex}
          onClick={() => selectCondition(index)}
        >
          {goal && <StatusIcon {...goal} />}
          <code title={report.conditions[index]?.text}>{report.conditions[index]?.text}</code>
          {goal && <span class="muted">{`${score.met}/${score.total}`}</span>}
        </button>
      );
    });
  return (
    <nav class="condition-list" aria-label="Conditions">
      {items.map(([index, decision]) => {
        const outcome = findMostSevere(getOutcomeObligations(report, index));
        return (
          <div key={index}>
            <p class="decision-heading">
              Line {decision.location.line}
              {outcome && classifyVerdict(outcome) !== "met" && <StatusIcon {...outcome} label="An outcome" />}
            </p>
            {renderConditions(decision)}
          </div>
        );
      })}
      {pager}
    </nav>
  );
}

function ObligationList({ title, obligations }: { title: string; obligations: Obligation[] }) {
  const { items, pager } = usePagination(sortBySeverity(obligations), 40, "obligations");
  if (obligations.length === 0) return null;
  return (
    <section class="card">
      <h2>{title}</h2>
      <ul class="goals">
        {items.map(([index, obligation]) => (
          <li key={index}>
            <StatusBadge {...obligation} />
            <div>
              <EngineText text={obligation.text} /> <span class="tag">{obligation.criterion}</span>{" "}
              {obligation.location && <LineLink location={obligation.location} />}
              <VerdictExplanation verdict={obligation} action="Add this test" />
              <CTestNames verdict={obligation} />
            </div>
            <TestLinks tests={obligation.tests} limit={2} />
          </li>
        ))}
      </ul>
      {pager}
    </section>
  );
}
