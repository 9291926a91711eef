// Renders a comparison's boundary points on a number line, with each point's outcome and covering tests.

import { type Condition, classifyVerdict, type FunctionReport, type Obligation } from "fencepost";
import { EngineText, StatusBadge, TestLinks, ValueList } from "../components/Verdict.tsx";
import { getEntries, getOwnValue } from "../dictionary.ts";
import { SYMBOLS } from "../verdicts.ts";

/** The values of `left - right` at which each comparison operator is true. */
const TRUE_AT = { "<": [-1], "<=": [-1, 0], "==": [0], "!=": [-1, 1], ">=": [0, 1], ">": [1] };

interface Props {
  report: FunctionReport;
  condition: Condition;
  points: Obligation[];
}

export function NumberLine({ report, condition, points }: Props) {
  const identifiers = new Set(condition.text.match(/\w+/g));
  // Renders inputs only for single-step tests. With several steps, the step that covers the obligation is unknown.
  const renderInputs = (testIndex = -1) => {
    const [step, secondStep] = report.tests[testIndex]?.steps ?? [];
    const referencedInputs = getEntries(step?.inputs).filter(([name]) =>
      name.match(/[a-z_]\w*/gi)?.every((identifier) => identifiers.has(identifier)),
    );
    return (
      !secondStep &&
      referencedInputs.length > 0 && <ValueList values={Object.fromEntries(referencedInputs.slice(0, 3))} />
    );
  };
  return (
    <ol class="number-line">
      {points.map((obligation) => {
        const point = obligation.point ?? 0;
        const isTrue = getOwnValue(TRUE_AT, condition.operator ?? "")?.includes(point) ?? false;
        const name = points.length === 2 && point === 1 ? "not" : ["just below", "equal to", "just above"][point + 1];
        return (
          <li key={point} class={classifyVerdict(obligation)}>
            <span class={`outcome ${isTrue ? "is-true" : ""}`}>{String(isTrue)}</span>
            <span class="axis" aria-hidden="true">
              <span class="boundary-point">{SYMBOLS[classifyVerdict(obligation)]}</span>
            </span>
            <span>
              {name} <code>{condition.right}</code>
            </span>
            {obligation.tests.length > 0 ? (
              <span class="covering-tests">
                <TestLinks tests={obligation.tests} limit={1} />
                {renderInputs(obligation.tests[0])}
              </span>
            ) : (
              <StatusBadge {...obligation} />
            )}
            {obligation.reason && (
              <small>
                <EngineText text={obligation.reason} />
              </small>
            )}
          </li>
        );
      })}
    </ol>
  );
}
