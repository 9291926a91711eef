// The dialog that is open, if any.

import { signal } from "@preact/signals";

export type DialogName = "Open" | "Course" | "Lesson editor" | "Class results" | "Share" | "Download" | "Help";

export const dialogName = signal<DialogName | undefined>(undefined);

export function openDialog(name: DialogName): void {
  dialogName.value = name;
}

export function closeDialog(): void {
  dialogName.value = undefined;
}

/** Returns a handler that closes the dialog and then calls `action`. */
export function wrapDialogAction<Values extends unknown[]>(action: (...values: Values) => unknown) {
  return (...values: Values): void => {
    closeDialog();
    action(...values);
  };
}
