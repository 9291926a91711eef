// Derives the engine's job from a workspace.

import { getEntries } from "../dictionary.ts";
import type { Job } from "../engine/protocol.ts";
import { findConfigFile, readConfigFile } from "./config.ts";
import { classifySources } from "./projectFiles.ts";
import type { Workspace } from "./workspace.ts";

export type JobSettings = Pick<
  Workspace,
  "files" | "include" | "defines" | "build" | "options" | "setAside" | "measuresCTests"
>;

/** Returns the job that analyses the source file at `unitPath`, or all source files together if that is undefined. */
export function createJob(settings: JobSettings, unitPath?: string): Job {
  const { files, include, defines, build, options, setAside, measuresCTests } = settings;
  const { unitPaths, testPaths } = classifySources(files);
  const configFile = findConfigFile(files);
  const hasConfiguredSources = unitPath === undefined && configFile && readConfigFile(configFile)?.has_sources;
  const paths = hasConfiguredSources ? [] : unitPath === undefined ? unitPaths : [unitPath];
  return {
    files,
    build: { ...build, units: paths.map((path) => ({ path, include, defines })) },
    options: { ...options, tests: null, details: true },
    inputs: { config: configFile?.path, c_tests: measuresCTests ? testPaths : [], ignore_inapplicable: true },
    tests: Object.fromEntries(getEntries(options.tests).filter(([key]) => !setAside.includes(key))),
  };
}
