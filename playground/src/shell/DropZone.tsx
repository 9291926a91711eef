// Accepts files that are dropped anywhere on the page.

import { useLayoutEffect, useState } from "preact/hooks";
import { loadLessons } from "../course/course.ts";
import { loadClassResults, RESULTS_FILE_PATTERN } from "../course/results.ts";
import { openDroppedFiles } from "../state/import.ts";
import { isSettingsFile } from "../state/projectFiles.ts";
import { importTestFiles } from "../state/testImport.ts";
import { isExercise } from "../state/workspace.ts";

/** Handles drag events in the capture phase, so that a file dropped on the editor is opened instead of pasted. */
export function DropZone() {
  const [isDragOver, setDragOver] = useState(false);
  // `useEffect` would add the listeners only after the first paint, and miss an earlier drop.
  useLayoutEffect(() => {
    const handleDragEvent = (event: DragEvent) => {
      const transfer = event.dataTransfer;
      if (!transfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      setDragOver(event.type === "dragenter" || event.type === "dragover");
      if (event.type !== "drop") return;
      handleDrop(transfer);
    };
    // If the element under the pointer changes just before a drop, `dragenter` decides whether the drop is accepted.
    for (const type of ["dragenter", "dragover", "dragleave", "drop"] as const)
      addEventListener(type, handleDragEvent, true);
  }, []);
  return isDragOver ? <div class="drop-zone">Drop C files, a directory, a zip, tests, lessons or results</div> : null;
}

/** Passes the files of `transfer` to the importer for their kind. */
function handleDrop(transfer: DataTransfer): void {
  const files = [...transfer.files];
  const hasOnly = (pattern: RegExp) =>
    files.length > 0 && files.every(({ name }) => pattern.test(name) && !isSettingsFile(name));
  if (hasOnly(/\.toml$/i)) void loadLessons(files);
  else if (hasOnly(RESULTS_FILE_PATTERN)) void loadClassResults(files);
  else if (hasOnly(/\.(csv|json)$/i) && !isExercise.value) void importTestFiles(files);
  else void openDroppedFiles(transfer);
}
