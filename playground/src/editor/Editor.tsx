// The editor's container. CodeMirror is the slowest component to initialise, so it mounts after the first result has
// been rendered.

import { useEffect, useRef, useState } from "preact/hooks";
import { isAwaitingResult, waitForAnalysis } from "../state/analysis.ts";
import { workspace } from "../state/workspace.ts";

const MAX_MOUNT_DELAY_MILLISECONDS = 300;
const PREVIEW_LINE_COUNT = 80;
const MAX_PREVIEW_LENGTH = 200 * PREVIEW_LINE_COUNT;

export function Editor() {
  const container = useRef<HTMLDivElement>(null);
  const [isMounted, setMounted] = useState(false);
  useEffect(() => {
    const mounted = waitForAnalysis(MAX_MOUNT_DELAY_MILLISECONDS).then(async () => {
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 10)));
      const { mountEditor } = await import("./mount.ts");
      setMounted(true);
      return mountEditor(container.current as HTMLElement);
    });
    return () => void mounted.then((unmountEditor) => unmountEditor());
  }, []);
  return (
    <div class={`editor ${isAwaitingResult.value ? "stale-marks" : ""}`} ref={container}>
      {!isMounted && <Preview />}
    </div>
  );
}

function Preview() {
  const { files, openPath } = workspace.value;
  const lines = files.find((file) => file.path === openPath)?.text.split("\n", PREVIEW_LINE_COUNT);
  return <pre class="preview">{lines?.join("\n").slice(0, MAX_PREVIEW_LENGTH)}</pre>;
}
