// State of the toast notification. At most one notice is displayed at a time.

import { signal } from "@preact/signals";

export interface Notice {
  text: string;
  isError?: boolean;
  action?: { label: string; run: () => void };
}

export const notice = signal<Notice | undefined>(undefined);

export function showNotice(text: string, action?: Notice["action"]): void {
  notice.value = { text, action };
}

/** Dismisses a notice with an Undo action. Called on each change, because the undo would discard that change. */
export function dismissUndoNotice(): void {
  if (notice.peek()?.action?.label === "Undo") notice.value = undefined;
}

export function showError(context: string, error: unknown, action?: Notice["action"]): void {
  notice.value = { text: `${context}: ${getErrorMessage(error)}`, isError: true, action };
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
