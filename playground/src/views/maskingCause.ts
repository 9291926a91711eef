// Finds the operands that mask a condition in one evaluation of its decision.

import { decodeConditionLetter, type Tree } from "fencepost";
import { getOperands, listConditions } from "../reports.ts";

type GetLetter = (conditionIndex: number) => string;

/**
 * Returns the subtrees of `tree` that mask the condition at `conditionIndex`. An evaluated operand that determines the
 * result of its operator is the cause. If there is none, the cause is among the operands with skipped conditions, which
 * the evaluation reaches once the condition is negated.
 */
export function findMaskingOperands(
  tree: Tree,
  conditionIndex: number,
  getLetter: GetLetter,
): { operands: Tree[]; isSkipped: boolean } {
  const [maskingOperands, skippedOperands]: [Tree[], Tree[]] = [[], []];
  const containsCondition = (operand: Tree) => listConditions(operand).includes(conditionIndex);
  for (let node: Tree | undefined = tree; node; node = getOperands(node).find(containsCondition)) {
    for (const sibling of getOperands(node).filter((operand) => !containsCondition(operand))) {
      const value = evaluateTree(sibling, getLetter);
      if (value === undefined) skippedOperands.push(sibling);
      else if (value === "or" in node) maskingOperands.push(sibling);
    }
  }
  return maskingOperands.length > 0
    ? { operands: maskingOperands, isSkipped: false }
    : { operands: skippedOperands, isSkipped: true };
}

/** Returns the value of `tree`, or undefined if that depends on a skipped condition. */
function evaluateTree(tree: Tree, getLetter: GetLetter): boolean | undefined {
  if ("condition" in tree) {
    const state = decodeConditionLetter(getLetter(tree.condition));
    return "value" in state ? state.value : undefined;
  }
  const values = getOperands(tree).map((operand) => evaluateTree(operand, getLetter));
  const dominantValue = "or" in tree;
  if (!("not" in tree) && values.includes(dominantValue)) return dominantValue;
  if (values.includes(undefined)) return undefined;
  return "not" in tree ? !values[0] : !dominantValue;
}
