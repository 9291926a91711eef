// The file toolbar: a tab per file (a drop-down above `MAX_TAB_COUNT` files), and add, rename and remove actions.

import { useState } from "preact/hooks";
import { Dialog, FilePicker, Select } from "../components/controls.tsx";
import { getBaseName } from "../formatting.ts";
import { addPickedFiles, PROJECT_FILE_TYPES } from "../state/import.ts";
import { addFile, isExercise, removeFile, renameFile, showFile, workspace } from "../state/workspace.ts";

const MAX_TAB_COUNT = 4;

export function FileBar() {
  const { files, openPath } = workspace.value;
  const paths = files.map((file) => file.path);
  const [dialogTitle, setDialogTitle] = useState<"New file" | "Rename or remove">();
  const closeDialog = () => setDialogTitle(undefined);
  const isNew = dialogTitle === "New file";
  const handleSubmit = (event: SubmitEvent) => {
    event.preventDefault();
    const input = (event.currentTarget as HTMLFormElement).elements[0] as HTMLInputElement;
    const path = input.value.trim().replaceAll("\\", "/");
    input.setCustomValidity(
      paths.includes(path) && (isNew || path !== openPath) ? "A file with this name already exists." : "",
    );
    if (!input.reportValidity()) return;
    closeDialog();
    if (isNew) addFile({ path, text: "" });
    else renameFile(openPath, path);
  };
  const removeOpenFile = () => {
    closeDialog();
    removeFile(openPath);
  };
  const addFilesFromDisk = (pickedFiles: File[]) => {
    closeDialog();
    void addPickedFiles(pickedFiles);
  };
  return (
    <div class="pane-bar">
      {paths.length > MAX_TAB_COUNT ? (
        <Select label="File" options={paths} value={openPath} onChange={showFile} />
      ) : (
        <nav class="tabs" aria-label="Files">
          {paths.map((path) => (
            <button
              type="button"
              key={path}
              title={path}
              aria-current={path === openPath}
              onClick={() => showFile(path)}
            >
              {getBaseName(path)}
            </button>
          ))}
        </nav>
      )}
      {isExercise.value ? (
        <span class="muted end">Read only</span>
      ) : (
        <>
          <button
            type="button"
            class="borderless"
            aria-label="New file"
            title="New file"
            onClick={() => setDialogTitle("New file")}
          >
            +
          </button>
          <button type="button" class="borderless end" onClick={() => setDialogTitle("Rename or remove")}>
            Rename…
          </button>
        </>
      )}
      {dialogTitle && (
        <Dialog title={dialogTitle} onClose={closeDialog}>
          <form class="inline-form" onSubmit={handleSubmit}>
            <input
              aria-label="File name"
              placeholder="e.g. limits.h"
              defaultValue={isNew ? "" : openPath}
              required
              pattern=".*\S.*"
              autofocus
              onInput={(event) => event.currentTarget.setCustomValidity("")}
            />
            <button type="submit" class="primary">
              {isNew ? "Add" : "Rename"}
            </button>
            {isNew && (
              <FilePicker label="Add from disk…" accept={PROJECT_FILE_TYPES} multiple onPick={addFilesFromDisk} />
            )}
            {!isNew && paths.length > 1 && (
              <button type="button" onClick={removeOpenFile}>
                Remove the file
              </button>
            )}
          </form>
        </Dialog>
      )}
    </div>
  );
}
