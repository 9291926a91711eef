// Simulates a drop of files and directories from a file manager.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Page } from "@playwright/test";

/** A file with its `bytes`, or a directory with its `children`. */
interface FileTree {
  name: string;
  bytes?: number[];
  children?: FileTree[];
}

export function dropFiles(page: Page, paths: string[]): Promise<void> {
  const isChromium = page.context().browser()?.browserType().name() === "chromium";
  return isChromium ? sendNativeDrop(page, paths) : page.evaluate(dispatchDropEvent, paths.map(readFileTree));
}

async function sendNativeDrop(page: Page, files: string[]): Promise<void> {
  const cdpSession = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const)
    await cdpSession.send("Input.dispatchDragEvent", { type, x: 200, y: 300, data });
}

function readFileTree(path: string): FileTree {
  const name = basename(path);
  return statSync(path).isDirectory()
    ? { name, children: readdirSync(path).map((child) => readFileTree(join(path, child))) }
    : { name, bytes: [...readFileSync(path)] };
}

/** Runs in the page. WebDriver BiDi has no native drop, and scripts can't create directory entries, so those are mocks. */
function dispatchDropEvent(trees: FileTree[]): void {
  const createFile = ({ name, bytes = [] }: FileTree) => new File([new Uint8Array(bytes)], name);
  const createEntry = (tree: FileTree, parentPath: string): object => {
    const fullPath = `${parentPath}/${tree.name}`;
    const unreadEntries = tree.children?.map((child) => createEntry(child, fullPath));
    return {
      name: tree.name,
      fullPath,
      isFile: !unreadEntries,
      isDirectory: Boolean(unreadEntries),
      file: (resolve: (file: File) => void) => resolve(createFile(tree)),
      createReader: () => ({
        readEntries: (resolve: (batch?: object[]) => void) => resolve(unreadEntries?.splice(0, 2)),
      }),
    };
  };
  const dataTransfer = new DataTransfer();
  for (const tree of trees) {
    const item = dataTransfer.items.add(createFile(tree));
    if (tree.children) Object.defineProperty(item, "webkitGetAsEntry", { value: () => createEntry(tree, "") });
  }
  const event = new Event("drop", { bubbles: true, cancelable: true });
  document.elementFromPoint(200, 300)?.dispatchEvent(Object.assign(event, { dataTransfer }));
}
