// Lists the files of a drop event. Two APIs are required: only Chromium supports `FileSystemHandle` for drops, and it
// cannot read a `FileSystemEntry` on a `file:` page.

export interface PickedFile {
  path: string;
  contents: Blob;
}

type PathFilter = (path: string) => boolean;
type TransferItem = DataTransferItem & { getAsFileSystemHandle?: () => Promise<FileSystemHandle | null> };

/**
 * Returns the files in `transfer`, traversing directories except hidden ones. Must be called during the drop event,
 * because the browser clears `transfer` afterwards.
 */
export async function listDroppedFiles(transfer: DataTransfer, acceptsPath: PathFilter): Promise<PickedFile[]> {
  const lists = [...transfer.items].map(async (item: TransferItem) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (!entry?.isDirectory) return file ? [{ path: file.name, contents: file }] : [];
    const handle = await item.getAsFileSystemHandle?.();
    return handle ? walkHandle(handle, handle.name, acceptsPath) : walkEntry(entry, acceptsPath);
  });
  return (await Promise.all(lists)).flat();
}

async function walkHandle(handle: FileSystemHandle, path: string, acceptsPath: PathFilter): Promise<PickedFile[]> {
  if (handle.name.startsWith(".")) return [];
  if (handle.kind === "file") {
    return acceptsPath(path) ? [{ path, contents: await (handle as FileSystemFileHandle).getFile() }] : [];
  }
  const children: FileSystemHandle[] = [];
  for await (const child of (handle as FileSystemDirectoryHandle).values()) children.push(child);
  return (await Promise.all(children.map((child) => walkHandle(child, `${path}/${child.name}`, acceptsPath)))).flat();
}

async function walkEntry(entry: FileSystemEntry, acceptsPath: PathFilter): Promise<PickedFile[]> {
  const path = entry.fullPath.slice(1);
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    if (!acceptsPath(path)) return [];
    return [{ path, contents: await new Promise((...callbacks) => (entry as FileSystemFileEntry).file(...callbacks)) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: PickedFile[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...callbacks) => reader.readEntries(...callbacks));
    if (batch.length === 0) return files;
    files.push(...(await Promise.all(batch.map((child) => walkEntry(child, acceptsPath)))).flat());
  }
}
