// Persists workspaces in IndexedDB. Each workspace has a unique key, so opening one never overwrites another.

import { effect, signal } from "@preact/signals";
import { createStore, delMany, get, getMany, setMany, update, values } from "idb-keyval";
import { showError, showNotice } from "./notice.ts";
import { generateId, modificationCount, openWorkspace, type Workspace, workspace } from "./workspace.ts";

export type SavedWorkspace = Workspace & { id: string; savedAt: number };

const workspaceStore = createStore("fencepost-work", "workspaces");
export const preferenceStore = createStore("fencepost-preferences", "preferences");

export const saveState = signal<"saved" | "saving" | "failed">("saved");

/** The revision that this tab last read or wrote, by workspace ID. */
const revisions = new Map<string, string>();
/** The states to save. For one that is not `isModified`, only the preferences `last` and `view` are written. */
const saveQueue: { state: Workspace; isModified: boolean }[] = [];

/** The total source length, in UTF-16 code units, above which consecutive saves are throttled. */
const THROTTLE_THRESHOLD_LENGTH = 1e6;
/** The source length that adds one millisecond of delay between throttled saves. */
const THROTTLE_LENGTH_PER_MILLISECOND = 1e4;

/** Returns the most recently open workspace, or undefined if there is none or storage is unavailable. */
export async function loadLastWorkspace(): Promise<Workspace | undefined> {
  try {
    const [last, view] = (await getMany(["last", "view"], preferenceStore)) as [
      string | Workspace | undefined,
      Partial<Workspace>?,
    ];
    const draft = typeof last === "string" ? undefined : last;
    const id = typeof last === "string" ? last : last?.id;
    const restored = (id === undefined ? undefined : await loadWorkspace(id)) ?? draft;
    return restored && { ...restored, ...(view?.id === id && view) };
  } catch {
    return undefined;
  }
}

export async function loadWorkspace(id: string): Promise<SavedWorkspace | undefined> {
  const saved = await get<SavedWorkspace>(id, workspaceStore);
  if (saved?.revision) revisions.set(id, saved.revision);
  return saved;
}

export async function openSavedWorkspace(id: string): Promise<void> {
  const saved = await loadWorkspace(id);
  if (saved) openWorkspace(saved);
}

export async function listSavedWorkspaces(): Promise<SavedWorkspace[]> {
  return (await values<SavedWorkspace>(workspaceStore)).sort((left, right) => right.savedAt - left.savedAt);
}

export async function deleteWorkspace({ id, name }: SavedWorkspace): Promise<void> {
  const deleted = await deleteWorkspaces([id]);
  showNotice(`Deleted “${name}”.`, {
    label: "Undo",
    run: () => restoreWorkspaces(deleted).then(() => openSavedWorkspace(id)),
  });
}

/** Deletes the saved workspaces with the given `ids`, and returns them for `restoreWorkspaces`. */
export async function deleteWorkspaces(ids: string[]): Promise<SavedWorkspace[]> {
  const deleted = await getMany<SavedWorkspace | undefined>(ids, workspaceStore);
  await delMany(ids, workspaceStore);
  for (const id of ids) revisions.delete(id);
  return deleted.filter((saved) => saved !== undefined);
}

export function restoreWorkspaces(workspaces: SavedWorkspace[]): Promise<void> {
  return setMany(
    workspaces.map((saved) => [saved.id, saved]),
    workspaceStore,
  );
}

/** Saves each later change. Merely opening a workspace must not change its revision, which other tabs have read. */
export function startAutoSave(): void {
  const initialState = workspace.peek();
  let queuedModificationCount = modificationCount.peek();
  effect(() => {
    const state = workspace.value;
    let isModified = modificationCount.value !== queuedModificationCount;
    queuedModificationCount = modificationCount.value;
    if (state === initialState) return;
    // `saveQueue[0]` is being written. Later entries for the same workspace are coalesced into the newest state.
    if (saveQueue.length > 1 && saveQueue.at(-1)?.state.id === state.id)
      isModified = saveQueue.pop()?.isModified || isModified;
    if (saveQueue.push({ state, isModified }) === 1) void drainSaveQueue();
  });
  addEventListener("beforeunload", (event) => {
    if (saveState.value !== "saved" && workspace.value.id) event.preventDefault();
  });
}

async function drainSaveQueue(): Promise<void> {
  const failedBefore = saveState.peek() === "failed";
  if (!failedBefore) saveState.value = "saving";
  try {
    for (; saveQueue[0]; saveQueue.shift()) {
      const { state, isModified } = saveQueue[0];
      await saveWorkspace(state, isModified);
      // Cloning a large workspace blocks the main thread, so saves are throttled in proportion to `totalLength`.
      const totalLength = state.files.reduce((total, file) => total + file.text.length, 0);
      if (totalLength > THROTTLE_THRESHOLD_LENGTH && saveQueue.length > 1) {
        await new Promise((resolve) => setTimeout(resolve, totalLength / THROTTLE_LENGTH_PER_MILLISECOND));
      }
    }
    saveState.value = "saved";
  } catch (error) {
    saveQueue.length = 0;
    saveState.value = "failed";
    if (!failedBefore)
      showError("Saving to browser storage failed, so download the workspace before closing the page", error);
  }
}

async function saveWorkspace(current: Workspace, isModified: boolean): Promise<void> {
  const { id, openPath, unitPath } = current;
  if (id !== undefined && isModified) {
    const revision = generateId();
    let hasConflict = false;
    const replaceUnlessConflicting = (stored?: SavedWorkspace): SavedWorkspace => {
      hasConflict = stored !== undefined && stored.revision !== revisions.get(id);
      return stored && hasConflict ? stored : { ...current, id, revision, savedAt: Date.now() };
    };
    await update(id, replaceUnlessConflicting, workspaceStore);
    if (hasConflict) return forkWorkspace(current);
    revisions.set(id, revision);
  }
  const isStored = id !== undefined && (revisions.has(id) || "savedAt" in current);
  await setMany(
    [
      ["last", isStored ? id : current],
      ["view", { id, openPath, unitPath }],
    ],
    preferenceStore,
  );
}

/** Resolves a write conflict with another tab by saving `current` under a new ID, which preserves both versions. */
function forkWorkspace(current: Workspace): void {
  const copy = { id: generateId(), name: `${current.name} (copy)` };
  const redirectToCopy = (state: Workspace) => (state.id === current.id ? { ...state, ...copy } : state);
  saveQueue.splice(
    1,
    saveQueue.length,
    ...saveQueue.map((entry) => ({ ...entry, state: redirectToCopy(entry.state) })),
  );
  workspace.value = redirectToCopy(workspace.value);
  showNotice(`Another tab modified “${current.name}”, so your changes here are kept as a copy.`);
}
