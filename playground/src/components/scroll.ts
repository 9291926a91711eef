// A `ref` callback that scrolls a list's selected row into view without scrolling the list's ancestors.

export function scrollRowIntoView(row: HTMLElement | null): void {
  // `row` has no layout until the entire view is attached to the document.
  requestAnimationFrame(() => {
    const list = row?.closest(".scroll-area, .condition-list");
    if (!row || !list) return;
    const [rowRect, listRect] = [row.getBoundingClientRect(), list.getBoundingClientRect()];
    const headerHeight = list.querySelector("thead")?.offsetHeight ?? 0;
    if (rowRect.top < listRect.top + headerHeight || rowRect.bottom > listRect.bottom) {
      list.scrollTop += rowRect.top - (listRect.top + headerHeight + listRect.bottom - rowRect.height) / 2;
    }
  });
}
