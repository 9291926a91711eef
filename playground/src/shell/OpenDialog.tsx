// The Open dialog: local files, the examples and the saved workspaces.

import { useEffect, useState } from "preact/hooks";
import { FilePicker, RemovableTile, Tile } from "../components/controls.tsx";
import { formatCount } from "../formatting.ts";
import { wrapDialogAction } from "../state/dialog.ts";
import { examples, openExample } from "../state/examples.ts";
import { openPickedFiles, PROJECT_FILE_TYPES } from "../state/import.ts";
import { deleteWorkspace, listSavedWorkspaces, openSavedWorkspace, type SavedWorkspace } from "../state/storage.ts";
import { openWorkspace, workspace } from "../state/workspace.ts";

export function OpenDialog() {
  const [savedWorkspaces, setSavedWorkspaces] = useState<SavedWorkspace[]>([]);
  useEffect(() => {
    listSavedWorkspaces().then(setSavedWorkspaces, () => setSavedWorkspaces([]));
  }, []);
  const userWorkspaces = savedWorkspaces.filter(({ id }) => !id.startsWith("exercise:"));
  return (
    <>
      <div class="toolbar">
        <FilePicker
          label="Files or a zip…"
          accept={PROJECT_FILE_TYPES}
          multiple
          onPick={wrapDialogAction(openPickedFiles)}
        />
        <FilePicker label="A directory…" isDirectory onPick={wrapDialogAction(openPickedFiles)} />
        <button
          type="button"
          onClick={wrapDialogAction(() => openWorkspace({ name: "Untitled", files: [{ path: "main.c", text: "" }] }))}
        >
          An empty file
        </button>
        <span class="muted">Or drop them on the page.</span>
      </div>
      <h3>Examples</h3>
      <div class="tiles">
        {examples.map((example) => (
          <Tile key={example.path} title={example.title} onClick={wrapDialogAction(() => openExample(example))}>
            {example.summary}
          </Tile>
        ))}
      </div>
      <h3>Your work</h3>
      {userWorkspaces.length === 0 && <p class="muted">Whatever you change is kept here, in this browser.</p>}
      <div class="tiles">
        {userWorkspaces.map((item) => (
          <RemovableTile
            key={item.id}
            title={item.name || "Untitled"}
            onClick={wrapDialogAction(() => openSavedWorkspace(item.id))}
            removeLabel={`Delete ${item.name || "Untitled"}`}
            onRemove={item.id === workspace.value.id ? undefined : wrapDialogAction(() => deleteWorkspace(item))}
          >
            {formatCount(item.files.length, "file")},{" "}
            {new Date(item.savedAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}
          </RemovableTile>
        ))}
      </div>
    </>
  );
}
