// Formats a score as text and as a stacked bar. Each category has both a pattern and a colour.

import type { Category, ScoreSummary } from "fencepost";

/** The categories of obligations and mutants. */
export const CATEGORIES = ["met", "missed", "unknown", "justified", "proved"] as const satisfies Category[];

export type CategoryNames = Record<(typeof CATEGORIES)[number], string>;

export const CATEGORY_NAMES = {
  obligations: {
    met: "covered",
    missed: "uncovered",
    unknown: "unknown",
    justified: "justified",
    proved: "infeasible",
  },
  mutants: { met: "killed", missed: "survived", unknown: "unknown", justified: "justified", proved: "equivalent" },
} satisfies Record<string, CategoryNames>;

/** Returns the name of `category`, which includes the trapped mutants if `score` has any. */
export function formatCategory(category: keyof CategoryNames, score: ScoreSummary, names: CategoryNames): string {
  return category === "met" && score.trapped > 0 ? `${names.met} or trapped` : names[category];
}

/** Returns text such as "4 of 7 killed, 1 trapped, 2 survived". */
export function formatCounts(score: ScoreSummary, names: CategoryNames): string {
  const unmet = CATEGORIES.filter((category) => category !== "met" && score[category] > 0);
  return [
    `${score.met - score.trapped} of ${score.total} ${names.met}`,
    ...(score.trapped > 0 ? [`${score.trapped} trapped`] : []),
    ...unmet.map((category) => `${score[category]} ${names[category]}`),
  ].join(", ");
}

export function formatPercentage(score: ScoreSummary, field: "raw" | "adjusted"): string {
  return score.total === 0 ? "–" : `${score[field]}%`;
}

export function ScoreBar({ score, names }: { score: ScoreSummary; names: CategoryNames }) {
  const label = formatCounts(score, names);
  return (
    <div class="bar" role="img" aria-label={label} title={label}>
      {CATEGORIES.filter((category) => score[category] > 0).map((category) => (
        <span key={category} class={category} style={{ flexGrow: score[category] }} />
      ))}
    </div>
  );
}

export function ScoreBarLegend({ names }: { names: CategoryNames }) {
  return (
    <p class="legend">
      {CATEGORIES.map((category) => (
        <span key={category}>
          <span class="bar swatch">
            <span class={category} />
          </span>
          {names[category]}
        </span>
      ))}
    </p>
  );
}
