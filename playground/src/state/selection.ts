// Selection state. Conditions, tests and mutants are identified by index in the selected function's report.

import { batch, signal } from "@preact/signals";
import type { Location } from "fencepost";

export type View = "Project" | "Coverage" | "Tests" | "Mutants" | "Compare" | "Checks" | "Settings";

export const selectedView = signal<View>("Coverage");
export const functionLabel = signal<string | undefined>(undefined);
export const selectedConditionIndex = signal(0);
export const selectedTestIndex = signal(0);
export const selectedStepIndex = signal(0);
export const selectedMutantIndex = signal<number | undefined>(undefined);

/** The location of the editor's latest scroll request. */
export const scrollRequest = signal<{ location: Location } | undefined>(undefined);

export function resetSelection(label?: string): void {
  batch(() => {
    functionLabel.value = label;
    selectedConditionIndex.value = 0;
    selectedTestIndex.value = 0;
    selectedStepIndex.value = 0;
    selectedMutantIndex.value = undefined;
    scrollRequest.value = undefined;
  });
}

export function selectTest(testIndex: number, stepIndex = 0): void {
  batch(() => {
    selectedView.value = "Tests";
    selectedTestIndex.value = testIndex;
    selectedStepIndex.value = stepIndex;
  });
}
