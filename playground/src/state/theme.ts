// The colour scheme. Defaults to the system preference until the user selects one.

import { effect, signal } from "@preact/signals";
import { get, set } from "idb-keyval";
import { preferenceStore } from "./storage.ts";

export const isDark = signal(matchMedia("(prefers-color-scheme: dark)").matches);

effect(() => {
  document.documentElement.style.colorScheme = isDark.value ? "dark" : "light";
});

export async function restoreTheme(): Promise<void> {
  isDark.value = (await get<boolean>("dark", preferenceStore)) ?? isDark.value;
}

export function toggleTheme(): Promise<void> {
  isDark.value = !isDark.value;
  return set("dark", isDark.value, preferenceStore);
}
