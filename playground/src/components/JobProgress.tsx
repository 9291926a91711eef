// The placeholder of a view whose own job has no result yet.

import type { JobStatus } from "../engine/runner.ts";
import { Diagnostic } from "./Diagnostic.tsx";

interface Props {
  /** The text to show while the jobs run. */
  text: string;
  statuses: (JobStatus | undefined)[];
  onResume: () => void;
}

export function JobProgress({ text, statuses, onResume }: Props) {
  if (!statuses.some((status) => status?.state === "stopped")) return <p class="muted">{text}</p>;
  return (
    <Diagnostic title="Stopped" message={{ text: "The analysis for this view did not finish." }} isWarning>
      <button type="button" onClick={onResume}>
        Continue
      </button>
    </Diagnostic>
  );
}
