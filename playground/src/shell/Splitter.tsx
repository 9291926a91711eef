// Two panes separated by a divider that can be dragged or moved with the arrow keys. The style sheet places the panes
// side by side or, in a narrow viewport, one above the other.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { getOwnValue } from "../dictionary.ts";

const [MIN_SIZE_PERCENT, MAX_SIZE_PERCENT] = [20, 75];
const KEY_OFFSET_PERCENTS = { ArrowLeft: -2, ArrowUp: -2, ArrowRight: 2, ArrowDown: 2 };

export function Splitter({ children: [firstPane, secondPane] }: { children: [ComponentChildren, ComponentChildren] }) {
  const [sizePercent, setSizePercent] = useState(44);
  const moveDivider = (percent: number) =>
    setSizePercent(Math.round(Math.min(Math.max(percent, MIN_SIZE_PERCENT), MAX_SIZE_PERCENT) * 10) / 10);
  const handlePointerMove = (event: PointerEvent) => {
    const divider = event.currentTarget as HTMLElement;
    const containerRect = divider.parentElement?.getBoundingClientRect();
    if (!containerRect || !divider.hasPointerCapture(event.pointerId)) return;
    const isStacked = divider.offsetWidth > divider.offsetHeight;
    const { left, top, width, height } = containerRect;
    moveDivider(100 * (isStacked ? (event.clientY - top) / height : (event.clientX - left) / width));
  };
  return (
    <div class="split" style={{ "--source-size": `${sizePercent}%` }}>
      {firstPane}
      <hr
        aria-label="Size of the source pane"
        aria-valuenow={sizePercent}
        aria-valuemin={MIN_SIZE_PERCENT}
        aria-valuemax={MAX_SIZE_PERCENT}
        tabIndex={0}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={handlePointerMove}
        onKeyDown={({ key }) => moveDivider(sizePercent + (getOwnValue(KEY_OFFSET_PERCENTS, key) ?? 0))}
      />
      {secondPane}
    </div>
  );
}
