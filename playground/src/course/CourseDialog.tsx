// The Course dialog: the list of lessons, a student's actions, and a trainer's actions.

import { useState } from "preact/hooks";
import { Checkbox, FilePicker, RemovableTile } from "../components/controls.tsx";
import { openDialog, wrapDialogAction } from "../state/dialog.ts";
import { downloadFile } from "../state/download.ts";
import { showError } from "../state/notice.ts";
import {
  currentLesson,
  isLessonPassed,
  isLoadedLesson,
  lessons,
  loadLessons,
  removeLesson,
  resetProgress,
  startLesson,
} from "./course.ts";
import { createHandout } from "./handout.ts";
import { editLesson } from "./LessonEditor.tsx";
import { downloadResults } from "./results.ts";

export function CourseDialog() {
  const exportResults = (event: SubmitEvent) => {
    event.preventDefault();
    const student = String(new FormData(event.currentTarget as HTMLFormElement).get("student")).trim();
    wrapDialogAction(downloadResults)(student);
  };
  const lessonToEdit = currentLesson.value;
  return (
    <>
      <p class="muted">Each lesson is a short text, an example to play with and a checked exercise.</p>
      <div class="tiles">
        {lessons.value.map((lesson, index) => (
          <RemovableTile
            key={lesson.title}
            title={
              <>
                {index + 1}. {lesson.title} {isLessonPassed(lesson) && <span class="badge met">✓ passed</span>}
              </>
            }
            onClick={wrapDialogAction(() => startLesson(lesson, "example"))}
            removeLabel={`Remove ${lesson.title}`}
            onRemove={isLoadedLesson(lesson) ? wrapDialogAction(() => removeLesson(lesson)) : undefined}
          >
            {lesson.summary}
          </RemovableTile>
        ))}
      </div>
      <form class="inline-form" onSubmit={exportResults}>
        <input name="student" aria-label="Your name" placeholder="Your name" required pattern=".*\S.*" />
        <button type="submit">Export my results</button>
        <button
          type="button"
          onClick={wrapDialogAction(() =>
            resetProgress().catch((error) => showError("Resetting the progress failed", error)),
          )}
        >
          Reset progress
        </button>
      </form>
      <h3>For trainers</h3>
      <div class="toolbar">
        <FilePicker label="Load a lesson…" accept=".toml" multiple onPick={wrapDialogAction(loadLessons)} />
        <button type="button" onClick={() => editLesson()}>
          Write a lesson
        </button>
        {lessonToEdit && (
          <button type="button" onClick={() => editLesson(lessonToEdit)}>
            Edit the open lesson
          </button>
        )}
        <button type="button" onClick={() => openDialog("Class results")}>
          Class results
        </button>
      </div>
      <HandoutForm />
    </>
  );
}

/** Selects the lessons of a handout. The default is the loaded lessons, or all lessons if none is loaded. */
function HandoutForm() {
  const loadedLessons = lessons.value.filter(isLoadedLesson);
  const [selection, setSelection] = useState(loadedLessons.length > 0 ? loadedLessons : lessons.value);
  const downloadHandout = () => downloadFile("course.html", createHandout(selection.map(({ source }) => source)));
  return (
    <details onToggle={({ currentTarget }) => currentTarget.scrollIntoView({ block: "nearest" })}>
      <summary>Hand out a course as one HTML file</summary>
      <div class="stack handout-form">
        <div class="fields">
          {lessons.value.map((lesson) => (
            <Checkbox
              key={lesson.title}
              label={lesson.title}
              checked={selection.includes(lesson)}
              onChange={(isChecked) =>
                setSelection(
                  lessons.value.filter((other) => (other === lesson ? isChecked : selection.includes(other))),
                )
              }
            />
          ))}
        </div>
        <button
          type="button"
          class="primary"
          disabled={selection.length === 0}
          onClick={wrapDialogAction(downloadHandout)}
        >
          Save the course
        </button>
      </div>
    </details>
  );
}
