// Symbols and sort order of verdict categories. Each category has a colour, a symbol and a pattern, so that no
// information is conveyed by colour alone.

import { type Category, catalogue, classifyVerdict, type VerdictKey } from "fencepost";

export const SYMBOLS: Record<Category, string> = {
  met: "✓",
  missed: "✕",
  proved: "∅",
  justified: "§",
  assumed: "≈",
  unknown: "?",
};

let severityOrder: Category[] | undefined;

/** Returns the verdict categories in descending order of severity. The engine must be loaded. */
export function getSeverityOrder(): Category[] {
  severityOrder ??= catalogue().categories.toReversed();
  return severityOrder;
}

/** Returns a copy of `goals`, stably sorted in descending order of severity. */
export function sortBySeverity<Goal extends VerdictKey>(goals: Goal[]): Goal[] {
  const byCategory = Map.groupBy(goals, (goal) => classifyVerdict(goal));
  return getSeverityOrder().flatMap((category) => byCategory.get(category) ?? []);
}

export function findMostSevere<Goal extends VerdictKey>(goals: Goal[]): Goal | undefined {
  return sortBySeverity(goals)[0];
}
