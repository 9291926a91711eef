// The live analysis: derives a job from the workspace, runs it, and exposes the selected function's result.

import { batch, computed, effect, untracked } from "@preact/signals";
import type { Location } from "fencepost";
import type { FunctionEntry } from "../engine/protocol.ts";
import { JobRunner } from "../engine/runner.ts";
import { findMostSevere } from "../verdicts.ts";
import { createDelayedFlag } from "./delayedFlag.ts";
import { createJob, type JobSettings } from "./job.ts";
import { functionLabel, resetSelection, scrollRequest, selectedMutantIndex } from "./selection.ts";
import { showFile, type Workspace, workspace, workspaceGeneration } from "./workspace.ts";

export const runner = new JobRunner(firstWorker);

/** Returns a signal of the workspace field `key`, so that changes to other fields do not restart the analysis. */
const selectField = <Key extends keyof Workspace>(key: Key) => computed(() => workspace.value[key]);
const [files, include, defines] = [selectField("files"), selectField("include"), selectField("defines")];
const [build, options, setAside] = [selectField("build"), selectField("options"), selectField("setAside")];
const measuresCTests = selectField("measuresCTests");
const singleUnitPath = computed(() => (workspace.value.linked ? undefined : workspace.value.unitPath));

export const jobSettings = computed(
  (): JobSettings => ({
    files: files.value,
    include: include.value,
    defines: defines.value,
    build: build.value,
    options: options.value,
    setAside: setAside.value,
    measuresCTests: measuresCTests.value,
  }),
);

export const currentJob = computed(() => createJob(jobSettings.value, singleUnitPath.value));

/** The status of `currentJob`. Undefined while the runner still holds the status of a previous job. */
export const jobStatus = computed(() =>
  runner.status.value?.job === currentJob.value ? runner.status.value : undefined,
);

export const isRunning = computed(() => (jobStatus.value?.state ?? "running") === "running");

export const selectedEntry = computed(() => {
  const entries = jobStatus.value?.entries ?? [];
  return entries.find((candidate) => candidate.label === functionLabel.value) ?? entries[0];
});

/** The selected function's report for the current sources and settings, if available. */
export const currentReport = computed(() => selectedEntry.value?.report);

let lastResult: (FunctionEntry & { context: string }) | undefined;

/** The current result, or the previous one while none is available. Views must mark a previous result as stale. */
export const displayedEntry = computed(() => {
  const context = JSON.stringify([workspaceGeneration.value, singleUnitPath.value, functionLabel.value]);
  if (selectedEntry.value?.report) lastResult = { ...selectedEntry.value, context };
  if (jobStatus.value?.state === "done" && !selectedEntry.value) lastResult = undefined;
  const isSameFunction = !selectedEntry.value || selectedEntry.value.name === lastResult?.name;
  return lastResult?.context === context && isSameFunction ? lastResult : undefined;
});

export const report = computed(() => displayedEntry.value?.report);

/** The selected mutant. Defaults to the first mutant with the most severe verdict. */
export const displayedMutant = computed(() => {
  const mutants = report.value?.mutants ?? [];
  return mutants[selectedMutantIndex.value ?? -1] ?? findMostSevere(mutants);
});

export const isStale = computed(() => currentReport.value === undefined);

/** Whether the displayed results are to be marked as out of date. */
export const isMarkedStale = createDelayedFlag(isStale);

/** Whether the selected function has awaited its result for long enough to show that. */
export const isAwaitingResult = createDelayedFlag(computed(() => isStale.value && isRunning.value));

export function startAutoAnalysis(): void {
  effect(() => {
    const job = currentJob.value;
    untracked(() => runner.startJob(job, functionLabel.value));
  });
}

/** Resolves when the analysis ends or after `timeoutMilliseconds`, whichever is earlier. */
export async function waitForAnalysis(timeoutMilliseconds: number): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const disposeEffect = effect(() => {
    if (!isRunning.value) resolve();
  });
  setTimeout(resolve, timeoutMilliseconds);
  await promise;
  disposeEffect();
}

/** Continues a stopped or crashed analysis, starting with the selected function. */
export function resumeAnalysis(): void {
  runner.resumeJob(selectedEntry.value?.label ?? functionLabel.value);
}

export function selectFunction(label: string): void {
  if (label === selectedEntry.value?.label) return;
  resetSelection(label);
  if (!selectedEntry.value?.report && !selectedEntry.value?.error) resumeAnalysis();
}

/** Selects the function of `entry` and shows its source. If files are analysed separately, switches to its unit. */
export function openFunction(entry: FunctionEntry): void {
  batch(() => {
    showFile(entry.unit);
    selectFunction(entry.label);
    revealLocation(entry.location);
  });
}

/** Opens the file of `location` and scrolls the editor to that location. */
export function revealLocation(location: Location): void {
  batch(() => {
    showFile(location.file);
    scrollRequest.value = { location };
  });
}
