// The Share and Download dialogs, which export the workspace.

import { catalogue } from "fencepost";
import { useMemo, useState } from "preact/hooks";
import { translateAdvice } from "../advice.ts";
import { Tile } from "../components/controls.tsx";
import { wrapDialogAction } from "../state/dialog.ts";
import { downloadConfig, downloadExport, downloadSources } from "../state/download.ts";
import { CONFIG_FILE_NAME } from "../state/projectFiles.ts";
import { createShareLink } from "../state/share.ts";
import { isExercise, workspace } from "../state/workspace.ts";

function ExerciseNote() {
  return (
    <p>
      Reports and links would reveal the hidden mutants of this exercise. To hand in your tests, use{" "}
      <b>Export my results</b> under <b>Course</b>.
    </p>
  );
}

export function ShareDialog() {
  const link = useMemo(() => createShareLink(workspace.value), []);
  const [statusText, setStatusText] = useState("");
  if (isExercise.value) return <ExerciseNote />;
  if (!link) return <p>The workspace exceeds the 1 MB limit for links. Download its sources instead.</p>;
  const copyLink = async () => {
    try {
      await navigator.clipboard.writeText(link);
      setStatusText("Copied.");
    } catch {
      setStatusText("Clipboard access was denied. Select the link and copy it.");
    }
  };
  return (
    <>
      <p>The link holds your files, settings and tests. Whoever has it can read them; no server is involved.</p>
      <div class="inline-form">
        <input aria-label="Link" readOnly value={link} onFocus={(event) => event.currentTarget.select()} />
        <button type="button" class="primary" onClick={copyLink}>
          Copy
        </button>
      </div>
      <p class="muted" role="status">
        {statusText || "The part from # onwards works on any copy of this page."}
      </p>
    </>
  );
}

export function DownloadDialog() {
  const { linked, unitPath } = workspace.value;
  if (isExercise.value) return <ExerciseNote />;
  return (
    <>
      <p class="muted">
        For {linked ? "all source files" : <code>{unitPath}</code>}, with the current settings and tests.
      </p>
      <div class="tiles">
        {catalogue().formats.map((format) => (
          <Tile key={format.name} title={format.name} onClick={wrapDialogAction(() => downloadExport(format))}>
            {translateAdvice(format.about)}
          </Tile>
        ))}
        <Tile title={CONFIG_FILE_NAME} onClick={wrapDialogAction(downloadConfig)}>
          the settings, for the command
        </Tile>
        <Tile title="sources" onClick={wrapDialogAction(downloadSources)}>
          your files as they are now, in a zip
        </Tile>
      </div>
    </>
  );
}
