// The side panel that shows the current lesson's text or exercise.

import { SegmentedControl } from "../components/controls.tsx";
import { leaveCourse, lessons, startLesson } from "./course.ts";
import { Exercise } from "./Exercise.tsx";
import type { Lesson, LessonPart } from "./lesson.ts";
import { Markdown } from "./Markdown.tsx";

const PARTS: LessonPart[] = ["example", "exercise"];

export function LessonPanel({ lesson, part }: { lesson: Lesson; part: LessonPart }) {
  const lessonIndex = lessons.value.indexOf(lesson);
  return (
    <section class="lesson" aria-label="Lesson">
      <div class="pane-bar">
        <SegmentedControl
          label="Part of the lesson"
          options={PARTS}
          value={part}
          formatOption={(option) => (option === "example" ? "Read" : "Exercise")}
          onChange={(option) => startLesson(lesson, option)}
        />
        <button type="button" class="borderless end" onClick={leaveCourse}>
          Leave course
        </button>
      </div>
      <article class="lesson-body stack" key={lesson.title + part}>
        <div>
          <p class="muted">
            Lesson {lessonIndex + 1} of {lessons.value.length}
          </p>
          <h2>{lesson.title}</h2>
        </div>
        {part === "example" ? (
          <>
            <Markdown text={lesson.text} />
            <button type="button" class="primary" onClick={() => startLesson(lesson, "exercise")}>
              Go to the exercise
            </button>
          </>
        ) : (
          <Exercise lesson={lesson} nextLesson={lessons.value[lessonIndex + 1]} />
        )}
      </article>
    </section>
  );
}
