// Shows the current notice, with its action.

import { useEffect } from "preact/hooks";
import { CrossButton } from "../components/controls.tsx";
import { notice } from "../state/notice.ts";

export function Toast() {
  const currentNotice = notice.value;
  const dismissNotice = () => {
    notice.value = undefined;
  };
  useEffect(() => {
    // Notices with an error or an action have no timeout.
    const timer =
      currentNotice && !currentNotice.isError && !currentNotice.action ? setTimeout(dismissNotice, 5000) : undefined;
    return () => clearTimeout(timer);
  }, [currentNotice]);
  const runAction = () => {
    dismissNotice();
    currentNotice?.action?.run();
  };
  return (
    <aside aria-label="Notice" aria-live="polite">
      {currentNotice && (
        <div class={`toast ${currentNotice.isError ? "missed" : ""}`}>
          <span>{currentNotice.text}</span>
          {currentNotice.action && (
            <button type="button" onClick={runAction}>
              {currentNotice.action.label}
            </button>
          )}
          <CrossButton label="Dismiss" onClick={dismissNotice} />
        </div>
      )}
    </aside>
  );
}
