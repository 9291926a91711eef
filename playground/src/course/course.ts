// Course state: the built-in and user-loaded lessons, the current lesson, and the passed exercises.

import { batch, computed, signal } from "@preact/signals";
import type { Test } from "fencepost";
import { getMany, update } from "idb-keyval";
import { type Dictionary, getOwnValue } from "../dictionary.ts";
import { JobRunner } from "../engine/runner.ts";
import { formatCount } from "../formatting.ts";
import { readUnicodeText } from "../sourceFile.ts";
import { defaultExample, openExample } from "../state/examples.ts";
import { getErrorMessage, notice, showError, showNotice } from "../state/notice.ts";
import { resetSelection, selectedView, type View } from "../state/selection.ts";
import {
  deleteWorkspaces,
  listSavedWorkspaces,
  loadWorkspace,
  openSavedWorkspace,
  preferenceStore,
  restoreWorkspaces,
} from "../state/storage.ts";
import { isExercise, openWorkspace, type Workspace, workspace } from "../state/workspace.ts";
import { checkLesson } from "./grading.ts";
import { handoutLessonTexts } from "./handout.ts";
import { createLessonDraft, getTestsKey, type Lesson, type LessonPart, parseLesson } from "./lesson.ts";

/** The preferences of the course, by storage key. */
interface StoredCourse {
  /** The TOML sources of the lessons that the user has loaded. */
  lessons: string[];
  /** The titles of the passed exercises. */
  passed: string[];
  /** The `Lesson.revision` that was passed, by title. A title without an entry was passed in its current revision. */
  passedRevisions: Dictionary<string>;
}

const EMPTY_COURSE: StoredCourse = { lessons: [], passed: [], passedRevisions: {} };

const builtInLessonTexts = import.meta.glob<string>("../../lessons/*.toml", {
  query: "?raw",
  import: "default",
  eager: true,
});

const storedCourse = signal(EMPTY_COURSE);
const loadedLessonTexts = computed(() => storedCourse.value.lessons);
const embeddedLessons = computed(() => (handoutLessonTexts ?? Object.values(builtInLessonTexts)).map(parseLesson));
const loadedLessons = computed(() => loadedLessonTexts.value.flatMap((text) => tryParseLesson(text) ?? []));

/** All lessons. A loaded lesson replaces an earlier one with the same title, unless that is part of a handout. */
export const lessons = computed(() => {
  const allLessons = [
    ...embeddedLessons.value,
    ...loadedLessons.value,
    ...(handoutLessonTexts ? embeddedLessons.value : []),
  ];
  return [...new Map(allLessons.map((lesson) => [lesson.title, lesson])).values()];
});

export const currentLesson = computed(() => {
  const title = workspace.value.lesson?.title;
  return title === undefined ? undefined : lessons.value.find((lesson) => lesson.title === title);
});

/** The available views. An exercise hides the views that would reveal its solution. */
export const visibleViews = computed((): View[] => {
  if (!isExercise.value) return ["Project", "Coverage", "Tests", "Mutants", "Compare", "Checks", "Settings"];
  return currentLesson.value?.exercise.goal === "kill" ? ["Tests"] : ["Tests", "Coverage"];
});

export async function restoreLessons(): Promise<void> {
  const [lessons = [], passed = [], passedRevisions = {}] = await getMany(Object.keys(EMPTY_COURSE), preferenceStore);
  storedCourse.value = { lessons, passed, passedRevisions };
}

/**
 * Reopens a restored exercise from its lesson, which may have been revised or removed since. A handout that has no work
 * to restore opens its first lesson.
 */
export async function resumeCourse(): Promise<void> {
  const { id, lesson } = workspace.value;
  const firstLesson = handoutLessonTexts && lessons.value[0];
  if (currentLesson.value) {
    // A copy that resolved a write conflict has another ID, and is restored as it is.
    if (id === getExerciseId(currentLesson.value)) await startLesson(currentLesson.value, "exercise");
  } else if (firstLesson && (lesson || id === undefined)) await startLesson(firstLesson, "example");
  else if (isExercise.value) await leaveCourse();
}

export async function startLesson(lesson: Lesson, part: LessonPart): Promise<void> {
  const draft =
    part === "example"
      ? createLessonDraft(lesson, part, lesson.example.tests)
      : {
          ...createLessonDraft(
            lesson,
            part,
            getExerciseTests(lesson, await loadWorkspace(getExerciseId(lesson)).catch(() => undefined)),
          ),
          id: getExerciseId(lesson),
        };
  batch(() => {
    openWorkspace(draft);
    resetSelection(lesson[part].function);
    selectedView.value = part === "example" ? lesson.example.view : "Tests";
  });
}

export function getExerciseId({ title }: Lesson): string {
  return `exercise: ${title}`;
}

/** Returns the student's tests in `saved`, the workspace of the exercise. A legacy workspace keys them by function name. */
export function getExerciseTests(lesson: Lesson, saved?: Workspace): Test[] {
  const tests = saved?.options.tests;
  return getOwnValue(tests, getTestsKey(lesson, "exercise")) ?? getOwnValue(tests, lesson.exercise.function) ?? [];
}

/** Opens the most recently saved workspace that is not part of a lesson, or the default example if there is none. */
export async function leaveCourse(): Promise<void> {
  const saved = (await listSavedWorkspaces().catch(() => [])).find((candidate) => !candidate.lesson);
  if (saved) await openSavedWorkspace(saved.id);
  else openExample(defaultExample);
}

/** Adds the lessons in `files`, and opens the first. Reports the files that are invalid, and the faults of the others. */
export async function loadLessons(files: File[]): Promise<void> {
  const [runner, messages] = [new JobRunner(), [] as string[]];
  let firstLesson: Lesson | undefined;
  showNotice("Checking the lessons…");
  for (const file of files) {
    try {
      const lesson = parseLesson(await readUnicodeText(file));
      messages.push(
        ...(await checkLesson(runner, lesson)).map((fault) => `${file.name} was loaded, but has a fault: ${fault}`),
      );
      addLesson(lesson);
      firstLesson ??= lesson;
    } catch (error) {
      messages.push(`${file.name} is not a valid lesson: ${getErrorMessage(error)}`);
    }
  }
  runner.stopJob();
  if (firstLesson) await startLesson(firstLesson, "example");
  if (messages.length > 0) notice.value = { text: messages.join("\n"), isError: true };
  else showNotice(`Loaded and checked ${formatCount(files.length, "lesson")}.`);
}

/** Stores `lesson`, replacing a loaded lesson with the same title. */
export function addLesson(lesson: Lesson): void {
  const { title, source } = lesson;
  const previous = lessons.value.find((other) => other.title === title);
  if (previous && isLessonPassed(previous))
    updateCourse("passedRevisions", (revisions) => ({ ...revisions, [title]: previous.revision }));
  updateCourse("lessons", (texts) => {
    const index = texts.findLastIndex((text) => tryParseLesson(text)?.title === title);
    return index < 0 ? [...texts, source] : texts.with(index, source);
  });
}

export function isLoadedLesson(lesson: Lesson): boolean {
  return loadedLessons.value.includes(lesson);
}

export async function removeLesson(lesson: Lesson): Promise<void> {
  const { title } = lesson;
  if (currentLesson.value === lesson) await leaveCourse();
  updateCourse("lessons", (texts) => texts.filter((text) => tryParseLesson(text)?.title !== title));
  showNotice(`Removed “${title}”.`, { label: "Undo", run: () => addLesson(lesson) });
}

export function isLessonPassed({ title, revision }: Lesson): boolean {
  const { passed, passedRevisions } = storedCourse.value;
  return passed.includes(title) && (getOwnValue(passedRevisions, title) ?? revision) === revision;
}

export function markLessonPassed(lesson: Lesson): void {
  const { title, revision } = lesson;
  if (isLessonPassed(lesson)) return;
  updateCourse("passedRevisions", (revisions) => ({ ...revisions, [title]: revision }));
  updateCourse("passed", (titles) => [...new Set([...titles, title])]);
}

/** Deletes the passes and the student's tests of the listed lessons. */
export async function resetProgress(): Promise<void> {
  const titles = lessons.value.map(({ title }) => title);
  const previousPassed = storedCourse.value.passed;
  if (isExercise.value && currentLesson.value) await startLesson(currentLesson.value, "example");
  const deletedWorkspaces = await deleteWorkspaces(lessons.value.map(getExerciseId));
  updateCourse("passed", (passed) => passed.filter((title) => !titles.includes(title)));
  const undoReset = () => {
    updateCourse("passed", (passed) => [...new Set([...passed, ...previousPassed])]);
    void restoreWorkspaces(deletedWorkspaces);
  };
  showNotice("Your progress is reset.", { label: "Undo", run: undoReset });
}

/** Returns undefined if `text` is invalid. Such a lesson remains in storage, but is not listed. */
function tryParseLesson(text: string): Lesson | undefined {
  try {
    return parseLesson(text);
  } catch {
    return undefined;
  }
}

/** Applies `transform` to the preference `key`, in memory and in storage, where another tab may have changed it. */
function updateCourse<Key extends keyof StoredCourse>(
  key: Key,
  transform: (value: StoredCourse[Key]) => StoredCourse[Key],
): void {
  storedCourse.value = { ...storedCourse.value, [key]: transform(storedCourse.value[key]) };
  update<StoredCourse[Key]>(key, (value) => transform(value ?? EMPTY_COURSE[key]), preferenceStore).catch((error) =>
    showError("Saving the course to browser storage failed", error),
  );
}
