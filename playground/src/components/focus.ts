// Keeps the keyboard focus in the page when the focused control is removed or disabled. Browsers would move it to
// `<body>`, from where a screen reader starts again at the top.

const CONTROL_SELECTOR = ":is(button, input, select, textarea, [tabindex='0']):not(:disabled, [tabindex='-1'])";

/** From now on, moves a lost focus to the nearest control under `root`. */
export function startFocusRecovery(root: HTMLElement): void {
  /** The focused element, followed by its ancestors. */
  let focusPath: HTMLElement[] = [];
  root.addEventListener("focusin", (event) => {
    focusPath = event.composedPath().filter((target) => target instanceof HTMLElement);
  });
  // A click on plain text removes the focus deliberately.
  root.addEventListener("pointerdown", (event) => {
    if (!focusPath[0]?.contains(event.target as Node)) focusPath = [];
  });
  new MutationObserver(() => {
    const [focused, ...ancestors] = focusPath;
    if (!focused || (focused.isConnected && !focused.matches(":disabled"))) return;
    if (document.activeElement !== document.body && document.activeElement !== focused) return;
    const controls = ancestors
      .filter(({ isConnected }) => isConnected)
      .flatMap((ancestor) => [
        ...(ancestor.matches(CONTROL_SELECTOR) ? [ancestor] : []),
        ...ancestor.querySelectorAll<HTMLElement>(ancestor === root ? "[role='tabpanel']" : CONTROL_SELECTOR),
      ]);
    controls[0]?.focus({ preventScroll: true });
  }).observe(root, { subtree: true, childList: true, attributeFilter: ["disabled"] });
}
