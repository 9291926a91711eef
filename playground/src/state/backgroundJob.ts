// Runs one-off tasks (exports, imports and pastes) in a separate worker, concurrently with the live analysis.

import { translateAdvice } from "../advice.ts";
import type { Job, TaskResult } from "../engine/protocol.ts";
import { JobRunner } from "../engine/runner.ts";
import { notice, showError, showNotice } from "./notice.ts";

/** The last task's runner. Its worker retains the compiled program and the analyses, for the next task to reuse. */
let idleRunner: JobRunner | undefined;

/** Runs `job` with `description` as its progress notice. Resolves to undefined on cancellation or a reported error. */
export async function runBackgroundJob(description: string, job: Job): Promise<TaskResult | undefined> {
  const runner = idleRunner ?? new JobRunner();
  idleRunner = undefined;
  showNotice(`${description}…`, { label: "Cancel", run: () => runner.stopJob() });
  const { error, result } = await runner.completeJob(job);
  setIdleRunner(runner);
  if (error) showError(`${description} failed`, translateAdvice(error.text));
  else notice.value = undefined;
  return result;
}

function setIdleRunner(runner: JobRunner): void {
  idleRunner?.stopJob();
  idleRunner = runner;
}
