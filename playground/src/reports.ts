// Queries on a `FunctionReport`, whose lists refer to each other by index.

import { type ConditionState, decodeConditionLetter, type FunctionReport, type Obligation, type Tree } from "fencepost";

/** Returns the condition indices of `tree` from left to right, which is the order of the letters in `Row.values`. */
export function listConditions(tree: Tree): number[] {
  return "condition" in tree ? [tree.condition] : getOperands(tree).flatMap(listConditions);
}

export function getOperands(tree: Tree): Tree[] {
  if ("condition" in tree) return [];
  if ("not" in tree) return [tree.not];
  return "and" in tree ? tree.and : tree.or;
}

/** Returns each condition's obligations, or its decision's outcome obligations if the condition has none. */
export function groupObligationsByCondition(report: FunctionReport): Obligation[][] {
  const byCondition = Map.groupBy(report.obligations, (obligation) => obligation.condition);
  return report.conditions.map(
    (condition, index) => byCondition.get(index) ?? getOutcomeObligations(report, condition.decision),
  );
}

/** Returns the obligations that require the decision at `decisionIndex` to evaluate to true and to false. */
export function getOutcomeObligations(report: FunctionReport, decisionIndex: number): Obligation[] {
  return report.obligations.filter(
    (obligation) => obligation.decision === decisionIndex && obligation.condition == null,
  );
}

/** Returns the role of the condition with `letter`, one character of `Row.values`, and a description of its state. */
export function describeConditionLetter(letter: string): { role: ConditionState["role"]; text: string } {
  const state = decodeConditionLetter(letter);
  return { role: state.role, text: "value" in state ? `${state.value}, ${state.role}` : state.role };
}

/** Returns the indices of the tests in `report` that fail. */
export function listFailingTests(report?: FunctionReport): number[] {
  return [...new Set(report?.failures?.map(({ test }) => test))];
}
