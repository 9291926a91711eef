// Components shared by all views for displaying a goal's verdict.

import { classifyVerdict, type Location, type Test, type Verdict, type VerdictKey } from "fencepost";
import { translateAdvice } from "../advice.ts";
import { getEntries } from "../dictionary.ts";
import { formatTestName, getBaseName } from "../formatting.ts";
import { isStale, revealLocation } from "../state/analysis.ts";
import { selectTest } from "../state/selection.ts";
import { addTests, formatValue } from "../state/tests.ts";
import { isExercise } from "../state/workspace.ts";
import { SYMBOLS } from "../verdicts.ts";
import { ScrollArea } from "./controls.tsx";

export function StatusIcon({ status, justification, label }: VerdictKey & { label?: string }) {
  const [category, name] = [classifyVerdict({ status, justification }), label ? `${label}: ${status}` : status];
  return (
    <span class={`symbol ${category}`} role="img" aria-label={name} title={name}>
      {SYMBOLS[category]}
    </span>
  );
}

export function StatusBadge({ status, justification }: VerdictKey) {
  const category = classifyVerdict({ status, justification });
  return (
    <span class={`badge ${category}`}>
      <span aria-hidden="true">{SYMBOLS[category]}</span> {status}
    </span>
  );
}

/** Renders the engine message `text`: translates its advice, capitalises its first word and formats backtick-delimited spans as code. */
export function EngineText({ text }: { text: string }) {
  return (
    <>
      {translateAdvice(text)
        .replace(/^[a-z]+ /, (word) => word.charAt(0).toUpperCase() + word.slice(1))
        .split("`")
        .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </>
  );
}

export function TestLinks({ tests, limit = 6 }: { tests: number[]; limit?: number }) {
  return (
    <span class="test-links">
      {tests.slice(0, limit).map((testIndex) => (
        <button type="button" class="chip" key={testIndex} onClick={() => selectTest(testIndex)}>
          {formatTestName(testIndex)}
        </button>
      ))}
      {tests.length > limit && <span class="muted">+{tests.length - limit}</span>}
    </span>
  );
}

export function LineLink({ location, withFile }: { location: Location; withFile?: boolean }) {
  return (
    <button type="button" class="link" onClick={() => revealLocation(location)}>
      {withFile ? `${getBaseName(location.file)}:${location.line}:${location.column}` : `line ${location.line}`}
    </button>
  );
}

export function ValueList({ values }: { values: Test["steps"][number]["inputs"] }) {
  if (getEntries(values).length === 0) return <span class="muted">none</span>;
  return (
    <span class="values">
      {getEntries(values).map(([name, value]) => (
        <code key={name}>
          {name} = <b>{formatValue(name, value)}</b>
        </code>
      ))}
    </span>
  );
}

export function TestInputs({ test }: { test: Test }) {
  const [firstStep] = test.steps;
  if (firstStep && test.steps.length === 1) return <ValueList values={firstStep.inputs} />;
  return (
    <ScrollArea label="Steps">
      <ol class="steps">
        {test.steps.map((step, index) => (
          <li key={index}>
            <ValueList values={step.inputs} />
          </li>
        ))}
      </ol>
    </ScrollArea>
  );
}

/** Renders the reason and witness test of `verdict`. The witness is hidden during an exercise. */
export function VerdictExplanation({ verdict, action }: { verdict: Verdict; action?: string }) {
  const { reason, justification, witness } = verdict;
  return (
    <>
      {reason && (
        <p class="reason">
          <EngineText text={reason} />
        </p>
      )}
      {verdict.guard && (
        <p class="reason">Decisive as a guard: negating it makes the rest of its decision undefined.</p>
      )}
      {justification && <p class="reason">Justified: {justification}</p>}
      {witness && !isExercise.value && (
        <div class="witness">
          <TestInputs test={witness} />
          {action && (
            <button type="button" class="primary" disabled={isStale.value} onClick={() => addTests([witness])}>
              {action}
            </button>
          )}
        </div>
      )}
    </>
  );
}
