// Reads local files, directories and zip archives: C sources, headers, `fencepost.toml` and compilation databases.

import { batch } from "@preact/signals";
import { isSourceFile } from "fencepost";
import { unzipSync } from "fflate";
import { formatCount } from "../formatting.ts";
import { createSourceFile, type SourceFile } from "../sourceFile.ts";
import { exportConfig, findConfigFile, readConfigFile } from "./config.ts";
import { listDroppedFiles, type PickedFile } from "./drop.ts";
import { notice, showError, showNotice } from "./notice.ts";
import {
  CONFIG_FILE_NAME,
  classifySources,
  DATABASE_FILE_NAME,
  findFileNamed,
  isSettingsFile,
  isUnityTest,
} from "./projectFiles.ts";
import {
  completeWorkspace,
  isExercise,
  openWorkspace,
  updateWorkspace,
  updateWorkspaceWithUndo,
  type Workspace,
  workspace,
} from "./workspace.ts";

const MAX_FILE_COUNT = 10_000;
const MAX_TOTAL_MEGABYTES = 100;

/** The `accept` attribute of an input for the files that this module reads. */
export const PROJECT_FILE_TYPES = ".c,.h,.inc,.inl,.def,.toml,.json,.zip";

export function openPickedFiles(files: File[]): Promise<void> {
  return readFiles(listPickedFiles(files), openProject);
}

/** Adds `files` to the open workspace. */
export function addPickedFiles(files: File[]): Promise<void> {
  return readFiles(listPickedFiles(files), addToProject);
}

/** Opens the dropped files as a new workspace if one is a source file other than a test. Otherwise adds them. */
export function openDroppedFiles(transfer: DataTransfer): Promise<void> {
  const pickedFiles = listDroppedFiles(transfer, (path) => isProjectFile(path) || isZipFile(path));
  return readFiles(pickedFiles, (files, name) => {
    const { unitPaths } = classifySources([...workspace.value.files, ...files]);
    const hasUnit = files.some((file) => unitPaths.includes(file.path) && !isUnityTest(file));
    if (hasUnit || isExercise.value) openProject(files, name);
    else addToProject(files);
  });
}

async function listPickedFiles(files: File[]): Promise<PickedFile[]> {
  return files.map((file) => ({ path: file.webkitRelativePath || file.name, contents: file }));
}

/** Passes the project files among `selection` to `handleFiles`, with the name of the first item. Reports any error. */
async function readFiles(
  selection: Promise<PickedFile[]>,
  handleFiles: (files: SourceFile[], name: string) => void,
): Promise<void> {
  notice.value = undefined;
  try {
    const pickedFiles = await selection;
    const acceptFile = createFileFilter();
    const acceptedFiles: PickedFile[] = [];
    for (const item of pickedFiles) {
      if (isZipFile(item.path)) acceptedFiles.push(...(await extractZip(item.contents, acceptFile)));
      else if (acceptFile(item.path, item.contents.size)) acceptedFiles.push(item);
    }
    if (acceptedFiles.length === 0) throw new Error("the selection contains no .c or .h file");
    acceptedFiles.sort((left, right) => left.path.localeCompare(right.path));
    const duplicate = acceptedFiles.find((item, index) => item.path === acceptedFiles[index + 1]?.path);
    if (duplicate) throw new Error(`duplicate file path ${duplicate.path}`);
    const readFile = async ({ path, contents }: PickedFile) =>
      createSourceFile(path, new Uint8Array(await contents.arrayBuffer()));
    handleFiles(await Promise.all(acceptedFiles.map(readFile)), pickedFiles[0]?.path.split("/")[0] ?? "");
  } catch (error) {
    showError("The files cannot be opened", error);
  }
}

function openProject(pickedFiles: SourceFile[], name: string): void {
  const files = pickedFiles.some(({ path }) => isSettingsFile(path)) ? stripTopDirectory(pickedFiles) : pickedFiles;
  const opened = completeWorkspace({ name, files });
  batch(() => {
    openWorkspace({ ...opened, ...configureProject(opened, files) });
    // Saves the new workspace, so that it is listed under Open.
    updateWorkspace({});
  });
  if (files.length === 1) return;
  const sourceCount = files.filter(({ path }) => isSourceFile(path)).length;
  const settingsNames = [CONFIG_FILE_NAME, DATABASE_FILE_NAME].flatMap(
    (name) => findFileNamed(files, name)?.path ?? [],
  );
  const headerCount = files.filter(({ path }) => !isSettingsFile(path)).length - sourceCount;
  const suffix = settingsNames.length > 0 ? `, with ${settingsNames.join(" and ")}` : "";
  const headerText = headerCount > 0 ? ` and ${formatCount(headerCount, "header")}` : "";
  showNotice(`Opened ${formatCount(sourceCount, "source file")}${headerText}${suffix}.`);
}

/** Adds `newFiles` to the open workspace. A file replaces the one at its path, or the only one whose path ends in it. */
function addToProject(newFiles: SourceFile[]): void {
  const current = workspace.value;
  const filesByPath = new Map(current.files.map((file) => [file.path, file]));
  const addedFiles = newFiles.map((file) => {
    const [match, secondMatch] = current.files.filter(({ path }) => path.endsWith(`/${file.path}`));
    return match && !secondMatch && !filesByPath.has(file.path) ? { ...file, path: match.path } : file;
  });
  const replacedCount = addedFiles.filter(({ path }) => filesByPath.has(path)).length;
  for (const file of addedFiles) filesByPath.set(file.path, file);
  const suffix = replacedCount > 0 ? `, replacing ${replacedCount}` : "";
  updateWorkspaceWithUndo(
    configureProject({ ...current, files: [...filesByPath.values()] }, addedFiles),
    `Added ${formatCount(addedFiles.length, "file")} to “${current.name}”${suffix}.`,
  );
}

/**
 * Returns the fields of `project` that change because it now has `newFiles`. A compilation database gets a configuration
 * that names it. Configured sources and C tests are analysed as one program, as in the CLI.
 */
function configureProject(project: Workspace, newFiles: SourceFile[]): Partial<Workspace> {
  const database = findFileNamed(newFiles, DATABASE_FILE_NAME);
  const createdConfig = database && !findConfigFile(project.files) ? exportConfig(project, database.path) : undefined;
  const configFile = createdConfig ?? findConfigFile(newFiles);
  const hasNewTests = newFiles.some(isUnityTest) && classifySources(project.files).testPaths.length > 0;
  return {
    files: createdConfig ? [...project.files, createdConfig] : project.files,
    measuresCTests: project.measuresCTests || hasNewTests,
    linked: project.linked || hasNewTests || Boolean(configFile && readConfigFile(configFile)?.has_sources),
  };
}

/** Removes the directory that contains all of `files`, if any, so that paths are as the CLI reports them from there. */
function stripTopDirectory(files: SourceFile[]): SourceFile[] {
  const prefix = `${files[0]?.path.split("/")[0]}/`;
  if (!files.every(({ path }) => path.startsWith(prefix))) return files;
  return files.map((file) => ({ ...file, path: file.path.slice(prefix.length) }));
}

/** Returns a predicate that accepts project files, and throws when they exceed `MAX_FILE_COUNT` or `MAX_TOTAL_MEGABYTES`. */
function createFileFilter(): (path: string, size: number) => boolean {
  let [fileCount, totalBytes] = [0, 0];
  return (path, size) => {
    if (!isProjectFile(path)) return false;
    totalBytes += size;
    if (++fileCount > MAX_FILE_COUNT || totalBytes > MAX_TOTAL_MEGABYTES << 20) {
      throw new Error(`the selection exceeds ${MAX_FILE_COUNT} files or ${MAX_TOTAL_MEGABYTES} MB; use the CLI`);
    }
    return true;
  };
}

function isProjectFile(path: string): boolean {
  const isHidden = /(^|\/)\./.test(path);
  return !isHidden && (isSourceFile(path) || /\.(h|inc|inl|def|rsp)$/i.test(path) || isSettingsFile(path));
}

function isZipFile(path: string): boolean {
  return /^[^/]*\.zip$/i.test(path);
}

async function extractZip(zip: Blob, acceptFile: (path: string, size: number) => boolean): Promise<PickedFile[]> {
  const normalizePath = (name: string) => name.replaceAll("\\", "/").replace(/^\.?\//, "");
  const files = unzipSync(new Uint8Array(await zip.arrayBuffer()), {
    filter: (file) => acceptFile(normalizePath(file.name), file.originalSize),
  });
  return Object.entries(files).map(([name, bytes]) => ({
    path: normalizePath(name),
    contents: new Blob([bytes.slice()]),
  }));
}
