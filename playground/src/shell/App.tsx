// The root component: header, lesson panel, source and results panes, status bar and overlays.

import { currentLesson } from "../course/course.ts";
import { LessonPanel } from "../course/LessonPanel.tsx";
import { Editor } from "../editor/Editor.tsx";
import { isExercise } from "../state/workspace.ts";
import { DropZone } from "./DropZone.tsx";
import { EncodingBar } from "./EncodingBar.tsx";
import { FileBar } from "./FileBar.tsx";
import { Header } from "./Header.tsx";
import { Results } from "./Results.tsx";
import { Splitter } from "./Splitter.tsx";
import { StatusBar } from "./StatusBar.tsx";
import { Toast } from "./Toast.tsx";

export function App() {
  const lesson = currentLesson.value;
  return (
    <>
      <Header />
      <main class={lesson ? "in-course" : undefined}>
        {lesson && <LessonPanel lesson={lesson} part={isExercise.value ? "exercise" : "example"} />}
        <Splitter>
          <section class="source" aria-label="Source">
            <FileBar />
            <EncodingBar />
            <Editor />
          </section>
          <Results />
        </Splitter>
      </main>
      <StatusBar />
      <DropZone />
      <Toast />
    </>
  );
}
