// Parses and validates a lesson's TOML file. docs/playground.md specifies the format.

import { completeOptions, type Test } from "fencepost";
import { parse } from "smol-toml";
import * as v from "valibot";
import { computeChecksum } from "../checksum.ts";
import { type Dictionary, getEntries } from "../dictionary.ts";
import type { WorkspaceDraft } from "../state/workspace.ts";

const ValueSchema = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
const InputsSchema = v.record(v.string(), ValueSchema);

/** A test: one TOML table of inputs, or an array with one table per step. */
const TestSchema = v.pipe(
  v.union([v.array(InputsSchema), InputsSchema]),
  v.transform(
    (steps): Test => ({ id: "", given: true, steps: [steps].flat().map((inputs) => ({ inputs, outputs: {} })) }),
  ),
);

const OptionsSchema = v.record(v.string(), v.unknown());
const CountSchema = v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)));

const unitFields = { function: v.string(), code: v.string(), options: v.optional(OptionsSchema, {}) };

const LessonSchema = v.strictObject({
  title: v.pipe(v.string(), v.nonEmpty()),
  summary: v.optional(v.string(), ""),
  text: v.string(),
  example: v.strictObject({
    ...unitFields,
    view: v.optional(v.picklist(["Coverage", "Tests", "Mutants", "Compare", "Checks"]), "Coverage"),
    tests: v.optional(v.array(TestSchema)),
  }),
  exercise: v.strictObject({
    ...unitFields,
    task: v.string(),
    goal: v.picklist(["kill", "cover", "cover-without-killing"]),
    most_tests: CountSchema,
    most_steps: CountSchema,
    survivor: v.optional(v.string()),
    hints: v.optional(v.array(v.string()), []),
    solution: v.optional(v.array(TestSchema), []),
    moral: v.optional(v.string(), ""),
  }),
});

export type Lesson = v.InferOutput<typeof LessonSchema> & {
  /** The TOML text. */
  source: string;
  /** A checksum of the keys that determine whether a suite passes the exercise. */
  revision: string;
};
export type LessonPart = "example" | "exercise";

/** Parses the TOML source `text`. Throws an error that names the invalid key if validation fails. */
export function parseLesson(text: string): Lesson {
  const result = v.safeParse(LessonSchema, parse(text));
  if (!result.success) throw new Error(`${v.getDotPath(result.issues[0])}: ${describeIssue(result.issues[0])}`);
  for (const part of ["example", "exercise"] as const) validateOptions(part, result.output[part].options);
  const { code, function: name, options, goal, most_tests, most_steps, survivor } = result.output.exercise;
  const revision = computeChecksum(
    JSON.stringify([code.replaceAll("\r\n", "\n"), name, options, goal, most_tests, most_steps, survivor]),
  );
  return { ...result.output, source: text, revision };
}

function describeIssue({ type, expected, received, message }: v.BaseIssue<unknown>): string {
  if (type !== "strict_object") return message;
  return expected === "never" ? "unknown key" : received === "undefined" ? "this key is required" : "expected a table";
}

/** Throws an error that names the first of `options` that is unknown or has a value of the wrong type. */
function validateOptions(part: LessonPart, options: Dictionary<unknown>): void {
  const defaults: Dictionary<unknown> = completeOptions({});
  for (const [key, value] of getEntries(options)) {
    if (!Object.hasOwn(defaults, key)) throw new Error(`${part}.options: unknown option ${key}`);
    try {
      completeOptions({ [key]: value });
    } catch {
      const suffix = defaults[key] === null ? "" : `; the default is ${JSON.stringify(defaults[key])}`;
      throw new Error(`${part}.options.${key}: ${JSON.stringify(value)} is not a valid value${suffix}`);
    }
  }
}

/** Returns the key under which the workspace of `part` stores the tests of its function. */
export function getTestsKey(lesson: Lesson, part: LessonPart): string {
  return `${part}.c:${lesson[part].function}`;
}

export function createLessonDraft(lesson: Lesson, part: LessonPart, tests?: Test[]): WorkspaceDraft {
  const { code, options, function: name } = lesson[part];
  return {
    name: `${lesson.title}: ${part}`,
    lesson: { title: lesson.title, part },
    files: [{ path: `${part}.c`, text: code }],
    options: {
      ...options,
      functions: part === "exercise" ? [name] : [],
      tests: tests ? { [getTestsKey(lesson, part)]: tests } : null,
    },
  };
}
