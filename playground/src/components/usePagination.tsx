// Pagination for long lists, which bounds the rendering time for units with hundreds of conditions.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

interface Page<Item> {
  /** The items of the current page, each paired with its index in the full list. */
  items: [number, Item][];
  pager: ComponentChildren;
}

/**
 * Splits `allItems` into pages of `pageSize`. Switches to the page that contains `focusIndex` whenever that changes.
 */
export function usePagination<Item>(allItems: Item[], pageSize: number, noun: string, focusIndex = 0): Page<Item> {
  const [navigation, setNavigation] = useState({ focus: focusIndex, page: Math.floor(focusIndex / pageSize) });
  const requestedPage = navigation.focus === focusIndex ? navigation.page : Math.floor(focusIndex / pageSize);
  const page = Math.max(0, Math.min(requestedPage, Math.ceil(allItems.length / pageSize) - 1));
  const [start, end] = [page * pageSize, Math.min((page + 1) * pageSize, allItems.length)];
  const renderButton = (label: string, targetPage: number, disabled: boolean) => (
    <button
      type="button"
      disabled={disabled}
      aria-label={`${label} ${noun}`}
      onClick={() => setNavigation({ focus: focusIndex, page: targetPage })}
    >
      {label}
    </button>
  );
  return {
    items: allItems.slice(start, end).map((item, index) => [start + index, item]),
    pager: allItems.length > pageSize && (
      <div class="pager">
        <span class="muted">
          {start + 1}–{end} of {allItems.length} {noun}
        </span>
        {renderButton("Previous", page - 1, start === 0)}
        {renderButton("Next", page + 1, end === allItems.length)}
      </div>
    ),
  };
}
