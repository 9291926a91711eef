// Migrates the keys in `options.tests` and `setAside` of stored workspaces to `FunctionEntry.key`. A legacy key is a
// function's name, or `FILE:NAME` with the file of its definition instead of its translation unit.

import { effect } from "@preact/signals";
import { copyWithEntry, getOwnValue } from "../dictionary.ts";
import type { FunctionEntry } from "../engine/protocol.ts";
import { jobStatus } from "./analysis.ts";
import { type Workspace, workspace } from "./workspace.ts";

/**
 * Migrates each key when its function is first listed. Functions are known only after a compilation, and an opened
 * workspace may have a compile error, or settings that exclude the function.
 */
export function startKeyMigration(): void {
  effect(() => {
    // `updateWorkspace` would assign an ID, and thereby save an unmodified share link.
    workspace.value = migrateKeys(workspace.peek(), jobStatus.value?.entries ?? []);
  });
}

/** Returns `original` with the tests and the `setAside` state of each legacy key moved to the keys of its entries. */
function migrateKeys(original: Workspace, entries: FunctionEntry[]): Workspace {
  if (!original.options.tests) return original;
  const currentKeys = new Set(entries.map(({ key }) => key));
  let { options, setAside } = original;
  for (const sameNameEntries of Map.groupBy(entries, ({ name }) => name).values()) {
    for (const entry of sameNameEntries) {
      const legacyKey = getLegacyKey(entry, sameNameEntries);
      const legacyTests = getOwnValue(original.options.tests, legacyKey);
      if (!legacyTests || currentKeys.has(legacyKey)) continue;
      // A legacy workspace may have tests under both keys.
      const serializedTests = new Set(legacyTests.map((test) => JSON.stringify(test)));
      const otherTests = (getOwnValue(options.tests, entry.key) ?? []).filter(
        (test) => !serializedTests.has(JSON.stringify(test)),
      );
      options = {
        ...options,
        tests: copyWithEntry(copyWithEntry(options.tests, legacyKey), entry.key, [...legacyTests, ...otherTests]),
      };
      if (original.setAside.includes(legacyKey)) setAside = [...setAside.filter((key) => key !== legacyKey), entry.key];
    }
  }
  return options === original.options ? original : { ...original, options, setAside };
}

/**
 * Returns `FILE:NAME` with the file of the definition if one of `sameNameEntries`, the selected functions with the same name,
 * is defined in another file. Otherwise returns `NAME`.
 */
function getLegacyKey({ name, location }: FunctionEntry, sameNameEntries: FunctionEntry[]): string {
  return sameNameEntries.some((other) => other.location.file !== location.file) ? `${location.file}:${name}` : name;
}
