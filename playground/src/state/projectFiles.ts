// Classifies the files of a workspace as translation units, C tests and configuration.

import { isSourceFile } from "fencepost";
import { getBaseName } from "../formatting.ts";
import type { SourceFile } from "../sourceFile.ts";

export const CONFIG_FILE_NAME = "fencepost.toml";
export const DATABASE_FILE_NAME = "compile_commands.json";

const UNITY_INCLUDE_PATTERN = /^[ \t]*#[ \t]*include[ \t]*["<](?:[^">\n]*\/)?unity(?:_fixture)?\.h[">]/m;
const TEST_DIRECTORY_PATTERN = /(^|\/)tests?\//i;
/** The header that marks the root of a copy of Unity or CMock, which contains that framework's own tests. */
const FRAMEWORK_MARKER_PATTERN = /(?<=\/)src\/(unity|cmock)\.h$/;

/** Caches `UNITY_INCLUDE_PATTERN`, because the files are classified after every edit. */
const unityIncludeCache = new WeakMap<SourceFile, boolean>();

/** Returns the file called `name` that is nearest to the top directory. */
export function findFileNamed(files: SourceFile[], name: string): SourceFile | undefined {
  const getDepth = ({ path }: SourceFile) => path.split("/").length;
  return files
    .filter(({ path }) => getBaseName(path) === name)
    .sort((left, right) => getDepth(left) - getDepth(right))[0];
}

export function isSettingsFile(path: string): boolean {
  return [CONFIG_FILE_NAME, DATABASE_FILE_NAME].includes(getBaseName(path));
}

export function isUnityTest(file: SourceFile): boolean {
  const isTest = unityIncludeCache.get(file) ?? (isSourceFile(file.path) && UNITY_INCLUDE_PATTERN.test(file.text));
  unityIncludeCache.set(file, isTest);
  return isTest;
}

/**
 * Splits the C files of `files`. If there is a Unity test, `testPaths` has those tests and the support files in `test`
 * directories, and copies of the frameworks are in neither list.
 */
export function classifySources(files: SourceFile[]): { unitPaths: string[]; testPaths: string[] } {
  const sources = files.filter(({ path }) => isSourceFile(path));
  const getPaths = (list: SourceFile[] = []) => list.map(({ path }) => path);
  if (!sources.some(isUnityTest)) return { unitPaths: getPaths(sources), testPaths: [] };
  const frameworkRoots = getPaths(files)
    .filter((path) => FRAMEWORK_MARKER_PATTERN.test(path))
    .map((path) => path.replace(FRAMEWORK_MARKER_PATTERN, ""));
  const { units, tests } = Object.groupBy(sources, (file) => {
    if (frameworkRoots.some((root) => file.path.startsWith(root))) return "framework";
    return isUnityTest(file) || TEST_DIRECTORY_PATTERN.test(file.path) ? "tests" : "units";
  });
  // Test files alone, or Unity itself, are analysed like any other sources.
  if (!units) return { unitPaths: getPaths(sources), testPaths: [] };
  return { unitPaths: getPaths(units), testPaths: getPaths(tests) };
}
