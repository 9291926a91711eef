// The status bar: analysis progress, stop and restart buttons, and the workspace's save state.

import { computed } from "@preact/signals";
import { activeRunners, stopAllJobs } from "../engine/runner.ts";
import { formatCount } from "../formatting.ts";
import { jobStatus, resumeAnalysis } from "../state/analysis.ts";
import { createDelayedFlag } from "../state/delayedFlag.ts";
import { saveState } from "../state/storage.ts";
import { workspace } from "../state/workspace.ts";

const SAVE_STATE_LABELS = { saved: "Saved in this browser", saving: "Saving…", failed: "Not saved" };

const showsProgress = createDelayedFlag(computed(() => activeRunners.value.length > 0));

export function StatusBar() {
  const { state = "running", entries = [], milliseconds = 0, warnings = [], target } = jobStatus.value ?? {};
  const completedCount = entries.filter((entry) => entry.report ?? entry.error).length;
  const progress = `${completedCount} of ${formatCount(entries.length, "function")}`;
  const text = {
    running: entries.length > 0 ? `Analysing: ${progress} done` : "Reading the sources",
    done: `Analysed ${formatCount(completedCount, "function")} in ${Math.ceil(milliseconds)} ms`,
    stopped: `Stopped after ${progress}`,
    failed: "The sources or settings have an error",
    crashed: `The engine crashed after ${progress}`,
  }[state];
  return (
    <footer data-state={state}>
      <span>{text}</span>
      {showsProgress.value && (
        <span class="toolbar">
          <progress
            aria-label="Analysis"
            {...(state === "running" && completedCount > 0 && { value: completedCount, max: entries.length })}
          />
          <button type="button" class="link" onClick={stopAllJobs}>
            Stop
          </button>
        </span>
      )}
      {(state === "stopped" || state === "crashed") && (
        <button type="button" class="link" onClick={resumeAnalysis}>
          Resume
        </button>
      )}
      {warnings.length > 0 && <span>{formatCount(warnings.length, "warning")}</span>}
      <span class="end">{workspace.value.id && SAVE_STATE_LABELS[saveState.value]}</span>
      <span>{target ?? workspace.value.build.target}</span>
    </footer>
  );
}
