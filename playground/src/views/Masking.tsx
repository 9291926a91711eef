// Renders a decision as an expression tree. Shows the operand values that make the selected condition decisive or, for
// a selected test, which conditions were decisive, masked or skipped.

import type { Decision, FunctionReport, Row, Tree } from "fencepost";
import { useState } from "preact/hooks";
import { ScrollArea } from "../components/controls.tsx";
import { LetterLegend } from "../components/LetterLegend.tsx";
import { usePagination } from "../components/usePagination.tsx";
import { formatTestName } from "../formatting.ts";
import { describeConditionLetter, getOperands, listConditions } from "../reports.ts";
import { selectedConditionIndex } from "../state/selection.ts";
import { workspace } from "../state/workspace.ts";
import { findMaskingOperands } from "./maskingCause.ts";

interface Props {
  report: FunctionReport;
  decision: Decision;
  selectedIndex: number;
}

export function Masking({ report, decision, selectedIndex }: Props) {
  const [rowIndex, setRowIndex] = useState<number>();
  const conditionIndices = listConditions(decision.tree);
  const rows = decision.rows ?? [];
  const row = rows[rowIndex ?? -1];
  const { items, pager } = usePagination(rows, 24, "evaluations");
  const conditionText = <code>{report.conditions[selectedIndex]?.text}</code>;
  const getConditionLetter = ({ values }: Row, conditionIndex: number) =>
    values.charAt(conditionIndices.indexOf(conditionIndex));
  const isMasked = row && describeConditionLetter(getConditionLetter(row, selectedIndex)).role === "masked";
  const cause = isMasked
    ? findMaskingOperands(decision.tree, selectedIndex, (index) => getConditionLetter(row, index))
    : undefined;
  // With the option `observable`, a condition is also masked if negating it changes no output.
  const isCauseCertain =
    cause && (!cause.isSkipped || (cause.operands.length === 1 && !workspace.value.options.observable));

  /** Renders `tree`. `requiredValue` is the value that `tree` must have to avoid masking the selected condition. */
  const renderTree = (tree: Tree, requiredValue?: boolean) => {
    const containsSelected = listConditions(tree).includes(selectedIndex);
    const isCause = cause?.operands.includes(tree);
    // The operand of `!` shows the requirement instead, since “! must be true” reads as a statement about that operand.
    const isRequirementShown = !row && requiredValue !== undefined && !("not" in tree);
    const label = isCause ? (
      <span class="required-value">{isCauseCertain ? "masks it" : "may mask it"}</span>
    ) : (
      isRequirementShown && <span class="required-value">must be {String(requiredValue)}</span>
    );
    if ("condition" in tree) {
      const state = row && describeConditionLetter(getConditionLetter(row, tree.condition));
      return (
        <div class={`branch ${containsSelected ? "highlighted" : ""}`} key={tree.condition}>
          <button
            type="button"
            class={`leaf ${state?.role ?? ""}`}
            aria-current={containsSelected}
            onClick={() => {
              selectedConditionIndex.value = tree.condition;
            }}
          >
            <code>{report.conditions[tree.condition]?.text}</code>
          </button>
          {state && <span class={`letter ${state.role}`}>{state.text}</span>}
          {label}
        </div>
      );
    }
    const operator = "and" in tree ? "&&" : "or" in tree ? "||" : "!";
    const getRequiredValue = (operand: Tree) => {
      if ("not" in tree) return requiredValue === undefined ? undefined : !requiredValue;
      return containsSelected && !listConditions(operand).includes(selectedIndex) ? "and" in tree : undefined;
    };
    return (
      <div class={`branch ${containsSelected ? "highlighted" : ""}`}>
        <span class="operator-node">
          <code>{operator}</code>
          {label}
        </span>
        <div class="branches">{getOperands(tree).map((operand) => renderTree(operand, getRequiredValue(operand)))}</div>
      </div>
    );
  };

  if (conditionIndices.length === 1) {
    return (
      <section class="card">
        <h2>Masking</h2>
        <p class="muted">Nothing can mask {conditionText}: it is the only condition of its decision.</p>
      </section>
    );
  }
  return (
    <section class="card">
      <h2>Masking</h2>
      <p class="muted">
        {row ? (
          <>
            In {formatTestName(row.test)} the decision is {String(row.outcome)}. Flipping a decisive condition would
            change that.
            {cause?.isSkipped && cause.operands.length > 0 && (
              <>
                {" "}
                Flipping {conditionText} would not: the code then reaches the skipped operands, which have values too.
              </>
            )}
          </>
        ) : (
          <>
            For {conditionText} to decide, the rest must be as marked. Anything else masks it, and hides a fault in it.
          </>
        )}
      </p>
      <ScrollArea label="Decision tree">
        <div class="tree">{renderTree(decision.tree)}</div>
      </ScrollArea>
      {rows.length > 0 && (
        <div class="evaluations">
          <span class="muted">Show in test</span>
          {items.map(([index, evaluation]) => {
            const letter = getConditionLetter(evaluation, selectedIndex);
            const state = describeConditionLetter(letter);
            return (
              <button
                type="button"
                key={index}
                class="chip"
                aria-pressed={index === rowIndex}
                title={state.text}
                aria-label={`${formatTestName(evaluation.test)} ${letter}: ${state.text}`}
                onClick={() => setRowIndex(index === rowIndex ? undefined : index)}
              >
                {formatTestName(evaluation.test)} <span class={`letter ${state.role}`}>{letter}</span>
              </button>
            );
          })}
        </div>
      )}
      {pager}
      {rows.length > 0 && <LetterLegend />}
    </section>
  );
}
