// Delays the display of states that are usually brief, such as a running analysis. That prevents flicker, and spares a quick
// analysis the cost of restyling and repainting the page twice.

import { effect, type ReadonlySignal, signal } from "@preact/signals";

const DELAY_MILLISECONDS = 120;

/** Returns a signal that is true once `flag` has been true for `DELAY_MILLISECONDS`. It reads `flag` only while observed. */
export function createDelayedFlag(flag: ReadonlySignal<boolean>): ReadonlySignal<boolean> {
  let disposeEffect: (() => void) | undefined;
  const followFlag = () => {
    if (!flag.value) {
      delayedFlag.value = false;
      return undefined;
    }
    const timer = setTimeout(() => {
      delayedFlag.value = true;
    }, DELAY_MILLISECONDS);
    return () => clearTimeout(timer);
  };
  const delayedFlag = signal(false, {
    watched: () => {
      disposeEffect = effect(followFlag);
    },
    unwatched: () => disposeEffect?.(),
  });
  return delayedFlag;
}
