// Entry point: loads the engine and the last workspace, then renders the application.

import { render } from "preact";
import { startFocusRecovery } from "./components/focus.ts";
import { restoreLessons, resumeCourse } from "./course/course.ts";
import { loadEngine } from "./engine/module.ts";
import { App } from "./shell/App.tsx";
import { startAutoAnalysis } from "./state/analysis.ts";
import { defaultExample, openExample } from "./state/examples.ts";
import { startKeyMigration } from "./state/migration.ts";
import { getErrorMessage } from "./state/notice.ts";
import { openShareLink } from "./state/share.ts";
import { loadLastWorkspace, startAutoSave } from "./state/storage.ts";
import { restoreTheme } from "./state/theme.ts";
import { openWorkspace } from "./state/workspace.ts";
import "./styles/index.css";

const rootElement = document.getElementById("page") as HTMLElement;

try {
  const engineLoaded = loadEngine();
  // Storage errors are ignored here. The first failed save reports them.
  const preferencesRestored = Promise.allSettled([restoreLessons(), restoreTheme()]);
  const lastWorkspaceLoaded = loadLastWorkspace();
  // Decodes the fonts while the engine loads. Otherwise decoding would delay the first layout.
  for (const font of document.fonts) void font.load();
  const [savedWorkspace] = await Promise.all([lastWorkspaceLoaded, engineLoaded, preferencesRestored]);
  if (savedWorkspace) openWorkspace(savedWorkspace);
  else openExample(defaultExample);
  await resumeCourse();
  startAutoSave();
  openShareLink();
  addEventListener("hashchange", openShareLink);
  startAutoAnalysis();
  startKeyMigration();
  startFocusRecovery(rootElement);
  render(<App />, rootElement);
} catch (error) {
  rootElement.textContent = `The playground could not start: ${getErrorMessage(error)}`;
}
