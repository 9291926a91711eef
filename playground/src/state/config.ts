// Keeps a workspace's settings equal to its `fencepost.toml`, if it has one: editing either updates the other.

import { type ConfigSettings, completeBuild, completeOptions, editConfig, type Options, readConfig } from "fencepost";
import { getEntries } from "../dictionary.ts";
import { catchInputError } from "../engine/inputError.ts";
import { createSourceFile, getFileBytes, replaceText, type SourceFile } from "../sourceFile.ts";
import { CONFIG_FILE_NAME, classifySources, findFileNamed } from "./projectFiles.ts";
import type { Workspace } from "./workspace.ts";

type Settings = Pick<Workspace, "build" | "options" | "include" | "defines">;

/** A key path in the TOML document, and its value. A null value removes the key. */
export type ConfigEntry = [string[], unknown];

/** The fields of `Options` and `Build` that have a top-level key of the same name, with `-` for `_`. */
const OPTION_KEYS = [
  "criteria",
  "operators",
  "inline",
  "observable",
  "with_callees",
  "from_reset",
  "wrapping",
  "oracle",
  "outputs",
  "init",
  "float_tolerance",
  "effort",
] as const satisfies (keyof Options)[];
const BUILD_KEYS = ["target", "stubs", "assert_macros"] as const;

/** The key in `options.ranges` for ranges that apply to every function with a matching input. */
export const FUNCTION_WILDCARD = "*";

export function findConfigFile(files: SourceFile[]): SourceFile | undefined {
  return findFileNamed(files, CONFIG_FILE_NAME);
}

/** Returns the settings in `file`, or undefined if it is invalid. The analysis reports the error. */
export function readConfigFile(file: SourceFile): ConfigSettings | undefined {
  return catchInputError(() => readConfig(file.path, file.text)).value;
}

/**
 * Returns `next` with the settings of its configuration file if that differs from the one in `previous`. Otherwise
 * returns it with the settings that differ from `previous` written to the file.
 */
export function synchronizeConfig(previous: Workspace | undefined, next: Workspace): Workspace {
  const file = findConfigFile(next.files);
  if (!file) return next;
  if (previous && file === findConfigFile(previous.files)) return writeConfigEntries(next, listChanges(previous, next));
  const settings = readConfigFile(file);
  if (!settings) return next;
  const { build, options, include, defines, encoding } = settings;
  return {
    ...next,
    files: encoding ? next.files.map((other) => applyEncoding(other, encoding)) : next.files,
    build,
    options: {
      ...next.options,
      ...Object.fromEntries([...OPTION_KEYS, "ranges", "buffers"].map((key) => [key, options[key as keyof Options]])),
    },
    include,
    defines,
  };
}

/** Returns `workspace` with `entries` written to its configuration file, unless it has none that is valid TOML. */
export function writeConfigEntries(workspace: Workspace, entries: ConfigEntry[]): Workspace {
  const file = findConfigFile(workspace.files);
  const text = file && entries.length > 0 && catchInputError(() => editConfig(file.text, entries)).value;
  if (!file || typeof text !== "string") return workspace;
  const editedFile = replaceText(file, text.replaceAll("\r\n", "\n"));
  return { ...workspace, files: workspace.files.map((other) => (other === file ? editedFile : other)) };
}

/** Returns the configuration file of `workspace`, or a new one with its settings that belongs in its top directory. */
export function exportConfig(workspace: Workspace, compileCommandsPath?: string): SourceFile {
  const defaults = { build: completeBuild({}), options: completeOptions({}), include: [], defines: [] };
  const createFile = () => {
    const sources: ConfigEntry = compileCommandsPath
      ? [["compile-commands"], compileCommandsPath]
      : [["paths"], classifySources(workspace.files).unitPaths];
    const encoding = workspace.files.find((file) => file.encoding)?.encoding ?? null;
    const entries: ConfigEntry[] = [
      sources,
      [["root"], "."],
      [["encoding"], encoding],
      ...listChanges(defaults, workspace),
    ];
    return { path: CONFIG_FILE_NAME, text: editConfig("", entries) };
  };
  return findConfigFile(workspace.files) ?? createFile();
}

/** Decodes `file` again from `encoding`. Returns it unchanged if it is no C file, or if browsers lack that encoding. */
function applyEncoding(file: SourceFile, encoding: string): SourceFile {
  const label = encoding.toLowerCase() === "cp932" ? "shift_jis" : encoding;
  if (file.encoding === label || /\.(toml|json)$/.test(file.path)) return file;
  try {
    return createSourceFile(file.path, getFileBytes(file), label);
  } catch {
    return file;
  }
}

/** Returns the entries that turn a file with the settings `previous` into one with the settings `next`. */
function listChanges(previous: Settings, next: Settings): ConfigEntry[] {
  const indexEntries = (settings: Settings) =>
    new Map(listEntries(settings).map((entry) => [JSON.stringify(entry[0]), entry]));
  const [oldEntries, newEntries] = [indexEntries(previous), indexEntries(next)];
  return [...new Map([...oldEntries, ...newEntries])].flatMap(([id, [path]]): ConfigEntry[] => {
    const value = newEntries.get(id)?.[1] ?? null;
    return JSON.stringify(value) === JSON.stringify(oldEntries.get(id)?.[1] ?? null) ? [] : [[path, value]];
  });
}

function listEntries({ build, options, include, defines }: Settings): ConfigEntry[] {
  const fields = {
    ...Object.fromEntries([
      ...OPTION_KEYS.map((key) => [key, options[key]]),
      ...BUILD_KEYS.map((key) => [key, build[key]]),
    ]),
    include,
    defines,
  };
  const getTablePath = (name: string, table: string) =>
    name === FUNCTION_WILDCARD ? [table] : ["functions", name, table];
  return [
    ...getEntries(fields).map(([key, value]): ConfigEntry => [[key.replaceAll("_", "-")], value]),
    ...getEntries(options.ranges).flatMap(([name, ranges]) =>
      getEntries(ranges).map(
        ([input, bounds]): ConfigEntry => [[...getTablePath(name, "ranges"), input], bounds.map(convertNumber)],
      ),
    ),
    ...getEntries(options.buffers).flatMap(([name, buffers]) =>
      getEntries(buffers).map(
        ([pointer, length]): ConfigEntry => [[...getTablePath(name, "buffers"), pointer], convertNumber(length)],
      ),
    ),
    ...getEntries(build.preconditions).map(
      ([name, texts]): ConfigEntry => [getTablePath(name, "preconditions"), texts],
    ),
  ];
}

/** Returns `text` as a number if it is a decimal integer that JavaScript represents exactly. */
function convertNumber(text: string): number | string {
  return Number.isSafeInteger(Number(text)) && String(Number(text)) === text ? Number(text) : text;
}
