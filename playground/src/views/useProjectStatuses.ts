// A hook that provides the analysis of every source file of the workspace.

import { useEffect, useState } from "preact/hooks";
import type { JobStatus } from "../engine/runner.ts";
import { useRunner } from "../engine/useJob.ts";
import { jobSettings, jobStatus, resumeAnalysis } from "../state/analysis.ts";
import { createJob } from "../state/job.ts";
import { classifySources } from "../state/projectFiles.ts";
import { workspace } from "../state/workspace.ts";

export interface ProjectStatuses {
  /** One status if the files are linked. Otherwise one for each file whose analysis has started. */
  statuses: JobStatus[];
  isComplete: boolean;
  resumeJobs: () => void;
}

/** The live analysis covers linked files, or the open one. Any other file is analysed here, one at a time. */
export function useProjectStatuses(): ProjectStatuses {
  const { linked, unitPath } = workspace.value;
  const settings = jobSettings.value;
  const runner = useRunner();
  const [progress, setProgress] = useState({ settings, finished: new Map<string, JobStatus>() });
  const finished = progress.settings === settings ? progress.finished : new Map<string, JobStatus>();
  const otherPaths = linked ? [] : classifySources(settings.files).unitPaths.filter((path) => path !== unitPath);
  const nextPath = otherPaths.find((path) => !finished.has(path));
  useEffect(() => {
    if (nextPath === undefined) return runner.stopJob();
    runner.startJob(createJob(settings, nextPath));
    return runner.status.subscribe((status) => {
      if (!status || status.state === "running" || status.state === "stopped") return;
      setProgress({ settings, finished: new Map(finished).set(nextPath, status) });
    });
  }, [settings, nextPath]);
  const runnerStatus = runner.status.value;
  const isCurrent = runnerStatus?.job.files === settings.files && runnerStatus.job.build.units[0]?.path === nextPath;
  const statuses = [
    jobStatus.value,
    ...otherPaths.map((path) => finished.get(path)),
    isCurrent ? runnerStatus : undefined,
  ];
  return {
    statuses: statuses.filter((status) => status !== undefined),
    isComplete: nextPath === undefined && !["running", "stopped"].includes(jobStatus.value?.state ?? "running"),
    resumeJobs: () => {
      resumeAnalysis();
      runner.resumeJob();
    },
  };
}
