// The message protocol between the main thread and a worker.

import type {
  Build,
  CTest,
  FunctionReport,
  Inputs,
  Location,
  Message,
  Options,
  PastedTable,
  Signal,
  Target,
  Test,
} from "fencepost";
import type { Dictionary } from "../dictionary.ts";
import type { SourceFile } from "../sourceFile.ts";

/**
 * A test stored in the workspace. If `imported` is set, it expects exactly the outputs that it lists. Otherwise it is a
 * recorded test, which also expects the computed value of each unlisted output.
 */
export type UserTest = Test & { imported?: boolean };

/** The arguments of `Project.compile`. */
export interface CompileSettings {
  build: Build;
  options: Options;
  inputs: Inputs;
}

/** An operation that replaces the analysis. `key` selects the function for a table that names none. */
export type Task =
  | { kind: "render"; format: string }
  | { kind: "import"; name: string; text: string; key: string }
  | { kind: "paste"; text: string; key: string };

export interface Job extends CompileSettings {
  files: SourceFile[];
  /** The user tests by `FunctionEntry.key`. Tests are generated for each function that has no entry. */
  tests: Dictionary<UserTest[]>;
  /** Restricts the analysis to the function with this label. */
  onlyLabel?: string;
  task?: Task;
}

export type WorkerRequest =
  | { kind: "start"; module: WebAssembly.Module }
  | { kind: "write"; file: SourceFile }
  | { kind: "remove"; path: string }
  /** Compiles the sources unless they are unchanged. Then runs `job.task`, or acts like `analyse`. */
  | { kind: "run"; job: Omit<Job, "files">; label?: string }
  /** Analyses the function `label` of the last job, or its first function if it has no such label. */
  | { kind: "analyse"; label: string };

/** A function and its result. */
export interface FunctionEntry {
  /** The function's key in a saved suite: `NAME`, or `FILE:NAME` if the name is ambiguous among the compiled files. */
  label: string;
  /** `FILE:NAME`, under which the workspace stores its tests. It is the same whichever files are compiled together. */
  key: string;
  name: string;
  /** The translation unit, which is `FILE` in `key`. */
  unit: string;
  location: Location;
  report?: FunctionReport;
  /** The warnings about the function's justifications. */
  warnings?: Message[];
  /** The number of tests in `report` that `fencepost accept` marked, and that are unchanged since. */
  reviewedTestCount?: number;
  /** An error in the function's tests or settings. */
  error?: Message;
  /** The inputs and outputs of the generated tests. Set if `error` is in the user tests. */
  signals?: Signal[];
}

/** The tests that a file or a pasted table has for one function. */
export interface ImportedSuite {
  /** Undefined if the compiled files do not define the function. */
  key?: string;
  label: string;
  tests: Test[];
  /** The ID that each of the function's stored tests has in a download. */
  storedIds: string[];
}

/** The result of a `Task`. */
export interface TaskResult {
  text?: string;
  suites?: ImportedSuite[];
  cells?: Extract<PastedTable, { kind: "cells" }>;
}

export interface Compilation {
  entries: FunctionEntry[];
  warnings: Message[];
  cTests: CTest[];
  target?: Target;
}

/** Each request of kind `run` or `analyse` ends with one response of a kind other than `compiled`. */
export type WorkerResponse =
  | { kind: "compiled"; compilation: Compilation; activeLabel?: string }
  | { kind: "analysed"; entry?: FunctionEntry }
  | { kind: "done"; result: TaskResult }
  | { kind: "failed"; error: Message }
  | { kind: "crashed"; text: string };

/** Returns a string that is equal for jobs with equal `CompileSettings`. */
export function serializeSettings({ build, options, inputs }: CompileSettings): string {
  return JSON.stringify([build, options, inputs]);
}
