// The lesson editor: the TOML text of a lesson, which is checked after each change by running its solution.

import { signal } from "@preact/signals";
import { get, set } from "idb-keyval";
import { useEffect, useState } from "preact/hooks";
import template from "../../examples/lesson.toml?raw";
import { Diagnostic } from "../components/Diagnostic.tsx";
import { JobRunner } from "../engine/runner.ts";
import { openDialog, wrapDialogAction } from "../state/dialog.ts";
import { downloadFile } from "../state/download.ts";
import { getErrorMessage, showError } from "../state/notice.ts";
import { preferenceStore } from "../state/storage.ts";
import { addLesson, startLesson } from "./course.ts";
import { checkLesson } from "./grading.ts";
import { type Lesson, parseLesson } from "./lesson.ts";

const CHECK_DELAY_MILLISECONDS = 300;
const NEW_LESSON_KEY = "lesson draft";

/** The text in the editor, and the preference key under which it is saved until the lesson is added to the course. */
const draft = signal({ key: NEW_LESSON_KEY, text: template });

interface CheckResult {
  text: string;
  /** Undefined if `text` cannot be parsed. */
  lesson?: Lesson;
  faults: string[];
}

/** Opens the editor on `lesson`, or on a new lesson. An unfinished draft of that lesson takes precedence. */
export async function editLesson(lesson?: Lesson): Promise<void> {
  const key = lesson ? `${NEW_LESSON_KEY}: ${lesson.title}` : NEW_LESSON_KEY;
  const savedText = await get<string | undefined>(key, preferenceStore).catch(() => undefined);
  draft.value = { key, text: savedText ?? lesson?.source ?? template };
  openDialog("Lesson editor");
}

export function LessonEditor() {
  const { key, text } = draft.value;
  const [lastResult, setResult] = useState<CheckResult>();
  useEffect(() => {
    const runner = new JobRunner();
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const result = await checkText(runner, text);
      runner.stopJob();
      if (isCurrent) setResult(result);
    }, CHECK_DELAY_MILLISECONDS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
      runner.stopJob();
    };
  }, [text]);
  const result = lastResult?.text === text ? lastResult : undefined;
  const lesson = result?.faults.length === 0 ? result.lesson : undefined;
  const saveDraft = (newText?: string) =>
    set(key, newText, preferenceStore).catch((error) => showError("Saving the draft to browser storage failed", error));
  const handleInput = (newText: string) => {
    draft.value = { key, text: newText };
    void saveDraft(newText);
  };
  const addToCourse = () => {
    if (!lesson) return;
    addLesson(lesson);
    void saveDraft();
    void startLesson(lesson, "example");
  };
  return (
    <>
      <textarea
        class="lesson-editor"
        aria-label="Lesson source"
        spellcheck={false}
        value={text}
        onInput={(event) => handleInput(event.currentTarget.value)}
      />
      <div class="stack" role="status">
        {!result && <p class="muted">Checking…</p>}
        {result?.faults.map((fault) => (
          <Diagnostic key={fault} title="Fault" message={{ text: fault }} />
        ))}
        {lesson && (
          <p class="diagnostic met">
            {lesson.exercise.solution.length > 0
              ? "The example runs, and the solution passes the exercise."
              : "The example and the exercise run. There is no solution to check."}
          </p>
        )}
      </div>
      <div class="toolbar">
        <button type="button" class="primary" disabled={!lesson} onClick={wrapDialogAction(addToCourse)}>
          Add to the course
        </button>
        <button type="button" onClick={() => downloadFile(`${result?.lesson?.title ?? "lesson"}.toml`, text)}>
          Download the lesson
        </button>
      </div>
    </>
  );
}

async function checkText(runner: JobRunner, text: string): Promise<CheckResult> {
  try {
    const lesson = parseLesson(text);
    return { text, lesson, faults: await checkLesson(runner, lesson) };
  } catch (error) {
    return { text, faults: [getErrorMessage(error)] };
  }
}
