// Renders an exercise: its task, progress and hints. The student's tests are graded by the engine's verdicts.

import type { FunctionReport } from "fencepost";
import { useEffect, useState } from "preact/hooks";
import { MutantDiff } from "../components/MutantDiff.tsx";
import { EngineText, StatusIcon, TestInputs } from "../components/Verdict.tsx";
import { isMarkedStale, isStale, report } from "../state/analysis.ts";
import { replaceTests, userTests } from "../state/tests.ts";
import { markLessonPassed, startLesson } from "./course.ts";
import { evaluateRequirements } from "./grading.ts";
import type { Lesson } from "./lesson.ts";
import { Markdown } from "./Markdown.tsx";

export function Exercise({ lesson, nextLesson }: { lesson: Lesson; nextLesson?: Lesson }) {
  const { exercise } = lesson;
  const [hintCount, setHintCount] = useState(0);
  const analysedReport = report.value?.status === "analysed" ? report.value : undefined;
  const requirements = analysedReport ? evaluateRequirements(exercise, analysedReport) : [];
  // If the exercise's function is misspelt, the report is of another function and of generated tests.
  const isOwnSuite = analysedReport?.name === exercise.function && userTests.value !== undefined;
  const isPassed = !isStale.value && isOwnSuite && requirements.length > 0 && requirements.every(({ isMet }) => isMet);
  useEffect(() => void (isPassed && markLessonPassed(lesson)), [isPassed, lesson]);
  const extraHintCount = hintCount - exercise.hints.length;
  return (
    <>
      <Markdown text={exercise.task} />
      <ul
        class={`requirements ${isMarkedStale.value ? "stale" : ""}`}
        aria-label="Progress"
        aria-live="polite"
        aria-busy={isStale.value}
      >
        {requirements.map(({ text, isMet }, index) => (
          <li key={index} class="dim-when-stale">
            <StatusIcon status={isMet ? "covered" : "uncovered"} /> {text}
          </li>
        ))}
      </ul>
      {isPassed ? (
        <div class="diagnostic met" role="status">
          <strong>Exercise passed.</strong>
          <Markdown text={exercise.moral} />
          {nextLesson && (
            <button type="button" class="primary" onClick={() => startLesson(nextLesson, "example")}>
              Next: {nextLesson.title}
            </button>
          )}
        </div>
      ) : (
        <>
          {exercise.hints.slice(0, hintCount).map((hint) => (
            <div class="hint" key={hint}>
              <Markdown text={hint} />
            </div>
          ))}
          {extraHintCount > 0 && analysedReport && <MissedGoalHint goal={exercise.goal} report={analysedReport} />}
          <div class="toolbar">
            {extraHintCount <= 0 && (
              <button type="button" onClick={() => setHintCount(hintCount + 1)}>
                {extraHintCount < 0 ? "Give me a hint" : "Show me what I miss"}
              </button>
            )}
            {extraHintCount > 0 && exercise.solution.length > 0 && (
              <button type="button" onClick={() => replaceTests(exercise.solution)}>
                Use the solution
              </button>
            )}
          </div>
        </>
      )}
    </>
  );
}

/** The final hint: shows one unsatisfied goal in `report` and, on request, its witness test. */
function MissedGoalHint({ goal, report }: { goal: Lesson["exercise"]["goal"]; report: FunctionReport }) {
  const mutant = goal === "kill" ? report.mutants.find(({ status }) => status === "survived") : undefined;
  const obligation = goal === "kill" ? undefined : report.obligations.find(({ status }) => status === "uncovered");
  const witness = (mutant ?? obligation)?.witness;
  return (
    <div class="hint stack">
      {mutant && <p>This mutant survives your tests:</p>}
      {mutant && <MutantDiff mutant={mutant} />}
      {obligation && (
        <p>
          Not yet covered. <EngineText text={obligation.text} />
        </p>
      )}
      {witness ? (
        <details>
          <summary>Show a test for it</summary>
          <TestInputs test={witness} />
        </details>
      ) : (
        <p>Your tests miss nothing. Look at what else the exercise asks for.</p>
      )}
    </div>
  );
}
