// A hook that runs a job in a dedicated worker for the lifetime of a component.

import { useLayoutEffect, useMemo } from "preact/hooks";
import type { Job } from "./protocol.ts";
import { JobRunner, type JobStatus } from "./runner.ts";

/** Returns a runner whose workers are released when the component unmounts. */
export function useRunner(): JobRunner {
  const runner = useMemo(() => new JobRunner(), []);
  useLayoutEffect(() => () => runner.stopJob(), [runner]);
  return runner;
}

/** Runs `job`. `status` is never that of a previous job, and `resumeJob` continues after a stop. */
export function useJob(job: Job | undefined): { status?: JobStatus; resumeJob: () => void } {
  const runner = useRunner();
  useLayoutEffect(() => (job ? runner.startJob(job) : runner.stopJob()), [runner, job]);
  const status = runner.status.value;
  return { status: status?.job === job ? status : undefined, resumeJob: () => runner.resumeJob() };
}
