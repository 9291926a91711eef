// The open workspace: files, settings and tests. A `Workspace` is immutable, and its fields are serialised to IndexedDB
// and share links.

import { batch, computed, signal } from "@preact/signals";
import { type Build, completeBuild, completeOptions, type Options, type Target } from "fencepost";
import { type Dictionary, getEntries, getOwnValue } from "../dictionary.ts";
import type { UserTest } from "../engine/protocol.ts";
import { formatCount } from "../formatting.ts";
import { createSourceFile, getFileBytes, hasInvalidBytes, replaceText, type SourceFile } from "../sourceFile.ts";
import { synchronizeConfig, writeConfigEntries } from "./config.ts";
import { dismissUndoNotice, showNotice } from "./notice.ts";
import { classifySources } from "./projectFiles.ts";
import { resetSelection } from "./selection.ts";

/** `tests` has the user tests by `FunctionEntry.key`. */
export type PageOptions = Omit<Options, "tests"> & { tests: Dictionary<UserTest[]> | null };

export interface Workspace {
  /** The storage key. Unset for an unmodified example or share link, which therefore never overwrites saved data. */
  id?: string;
  /** Regenerated on every save, to detect write conflicts between tabs. */
  revision?: string;
  name: string;
  files: SourceFile[];
  /** The path of the file displayed in the editor. */
  openPath: string;
  /** The path of the translation unit to analyse: the most recently opened source file. */
  unitPath: string;
  /** Whether to link all source files and analyse them as one program. */
  linked: boolean;
  include: string[];
  defines: string[];
  /** Build settings. `build.units` is empty here; `currentJob` derives it from the fields above. */
  build: Build;
  options: PageOptions;
  /** Keys of the functions whose user tests are hidden, so that generated tests are displayed. */
  setAside: string[];
  /** Whether to measure the Unity tests among `files`, instead of generating tests. */
  measuresCTests: boolean;
  /** Minimum scores, each as a value of the CLI's `--fail-under`. */
  gates: string[];
  lesson?: { title: string; part: "example" | "exercise" };
}

export type WorkspaceDraft = Pick<Workspace, "name" | "files"> &
  Partial<Omit<Workspace, "build" | "options">> & { build?: object; options?: object };

export const workspace = signal(undefined as unknown as Workspace);

/** Incremented by `openWorkspace`, so that observers can distinguish a newly opened workspace from an edit. */
export const workspaceGeneration = signal(0);

/** Incremented by each modification. Opening a workspace or switching between its files is not one. */
export const modificationCount = signal(0);

export const isExercise = computed(() => workspace.value.lesson?.part === "exercise");

/** Returns `draft` with defaults applied. Throws if the engine rejects `draft.build` or `draft.options`. */
export function completeWorkspace(draft: WorkspaceDraft): Workspace {
  const paths = draft.files.map((file) => file.path);
  const findPath = (path?: string) => paths.find((other) => other === path);
  const unitPath = findPath(draft.unitPath) ?? classifySources(draft.files).unitPaths[0] ?? paths[0] ?? "";
  return {
    linked: false,
    include: [],
    defines: [],
    setAside: [],
    measuresCTests: false,
    gates: [],
    ...draft,
    unitPath,
    openPath: findPath(draft.openPath) ?? unitPath,
    build: completeBuild(draft.build ?? {}),
    options: completePageOptions(draft.options ?? {}),
  };
}

/** Returns `draft` with defaults applied. Restores each test's `imported` flag, which `completeOptions` drops. */
function completePageOptions(draft: Partial<PageOptions>): PageOptions {
  const options: PageOptions = { ...completeOptions(draft), command: "mutate" };
  for (const [name, tests] of getEntries(options.tests)) {
    for (const [index, test] of tests.entries()) {
      if (getOwnValue(draft.tests, name)?.[index]?.imported) test.imported = true;
    }
  }
  return options;
}

export function openWorkspace(draft: WorkspaceDraft): void {
  const completed = synchronizeConfig(undefined, completeWorkspace(draft));
  batch(() => {
    workspace.value = completed;
    workspaceGeneration.value++;
    dismissUndoNotice();
    resetSelection();
  });
}

export function updateWorkspace(fields: Partial<Workspace>): void {
  const previous = workspace.value;
  commitWorkspace(synchronizeConfig(previous, { ...previous, ...fields, id: previous.id }));
}

/** Like `updateWorkspace`, and shows `noticeText` with an action that reverts the change. */
export function updateWorkspaceWithUndo(fields: Partial<Workspace>, noticeText: string): void {
  const previous = workspace.value;
  updateWorkspace(fields);
  showNotice(noticeText, { label: "Undo", run: () => updateWorkspace(previous) });
}

/** Always writes `target` to a configuration file, since even the default overrides a compilation database. */
export function updateTarget(target: Target): void {
  const { value } = workspace;
  commitWorkspace(writeConfigEntries({ ...value, build: { ...value.build, target } }, [[["target"], target]]));
}

function commitWorkspace(next: Workspace): void {
  batch(() => {
    dismissUndoNotice();
    workspace.value = { ...next, id: next.id ?? generateId() };
    modificationCount.value++;
  });
}

export function updateOptions(fields: Partial<PageOptions>): void {
  updateWorkspace({ options: { ...workspace.value.options, ...fields } });
}

export function updateBuild(fields: Partial<Build>): void {
  updateWorkspace({ build: { ...workspace.value.build, ...fields } });
}

export function generateId(): string {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}

export function showFile(path: string): void {
  const { files, unitPath, openPath } = workspace.value;
  if (path === openPath || !files.some((file) => file.path === path)) return;
  const isUnit = classifySources(files).unitPaths.includes(path);
  workspace.value = { ...workspace.value, openPath: path, unitPath: isUnit ? path : unitPath };
}

export function editFile(path: string, text: string): void {
  updateWorkspace({
    files: workspace.value.files.map((file) => (file.path === path ? replaceText(file, text) : file)),
  });
}

export function addFile(file: SourceFile): void {
  batch(() => {
    updateWorkspace({ files: [...workspace.value.files, file] });
    showFile(file.path);
  });
}

/** Renames the open file at `oldPath`, and moves the tests of its functions to their new keys. */
export function renameFile(oldPath: string, newPath: string): void {
  const { files, options, setAside, unitPath } = workspace.value;
  const renameKey = (key: string) => (key.startsWith(`${oldPath}:`) ? newPath + key.slice(oldPath.length) : key);
  const tests = Object.fromEntries(getEntries(options.tests).map(([key, list]) => [renameKey(key), list]));
  const renamedFiles = files.map((file) => (file.path === oldPath ? { ...file, path: newPath } : file));
  updateWorkspace(
    completeWorkspace({
      ...workspace.value,
      files: renamedFiles,
      options: { ...options, tests },
      setAside: setAside.map(renameKey),
      openPath: newPath,
      unitPath: classifySources(renamedFiles).unitPaths.includes(newPath) ? newPath : unitPath,
    }),
  );
}

/** Decodes all files that are not valid UTF-8 from `encoding`. */
export function convertFiles(encoding: string): void {
  const { files } = workspace.value;
  const convertFile = (file: SourceFile) => createSourceFile(file.path, getFileBytes(file), encoding);
  updateWorkspaceWithUndo(
    { files: files.map((file) => (hasInvalidBytes(file) ? convertFile(file) : file)) },
    `Converted ${formatCount(files.filter(hasInvalidBytes).length, "file")} from ${encoding}.`,
  );
}

export function removeFile(path: string): void {
  const files = workspace.value.files.filter((file) => file.path !== path);
  updateWorkspaceWithUndo(completeWorkspace({ ...workspace.value, files }), `Removed ${path}.`);
}
