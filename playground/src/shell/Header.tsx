// The page header, with the buttons that open the dialogs.

import { Dialog } from "../components/controls.tsx";
import { ClassResults } from "../course/ClassResults.tsx";
import { CourseDialog } from "../course/CourseDialog.tsx";
import { LessonEditor } from "../course/LessonEditor.tsx";
import { closeDialog, type DialogName, dialogName, openDialog } from "../state/dialog.ts";
import { showError } from "../state/notice.ts";
import { isDark, toggleTheme } from "../state/theme.ts";
import { isExercise, updateWorkspace, workspace } from "../state/workspace.ts";
import { DownloadDialog, ShareDialog } from "./exportDialogs.tsx";
import { HelpDialog } from "./HelpDialog.tsx";
import { OpenDialog } from "./OpenDialog.tsx";

const DIALOGS = {
  Open: OpenDialog,
  Course: CourseDialog,
  "Lesson editor": LessonEditor,
  "Class results": ClassResults,
  Share: ShareDialog,
  Download: DownloadDialog,
  Help: HelpDialog,
};

export function Header() {
  const Content = dialogName.value && DIALOGS[dialogName.value];
  const renderDialogButton = (name: DialogName, className = "borderless") => (
    <button type="button" class={className} aria-haspopup="dialog" onClick={() => openDialog(name)}>
      {name}
    </button>
  );
  return (
    <header>
      <h1>
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <path d="M5 7v13M12 3v17M19 7v13M2 13h20" />
        </svg>
        fencepost
      </h1>
      {renderDialogButton("Open")}
      {renderDialogButton("Course")}
      {renderDialogButton("Help")}
      <input
        class="workspace-name"
        aria-label="Name of this work"
        value={workspace.value.name}
        readOnly={isExercise.value}
        onInput={(event) => updateWorkspace({ name: event.currentTarget.value })}
      />
      <button
        type="button"
        class="borderless"
        aria-label="Dark theme"
        title="Dark theme"
        aria-pressed={isDark.value}
        onClick={() => toggleTheme().catch((error) => showError("Saving the theme to browser storage failed", error))}
      >
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <circle cx="12" cy="12" r="8" />
          <path d="M12 4a8 8 0 0 0 0 16z" fill="currentColor" />
        </svg>
      </button>
      {renderDialogButton("Share", "")}
      {renderDialogButton("Download", "primary")}
      {dialogName.value && Content && (
        <Dialog key={dialogName.value} title={dialogName.value} onClose={closeDialog}>
          <Content />
        </Dialog>
      )}
    </header>
  );
}
