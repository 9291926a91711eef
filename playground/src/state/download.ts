// Downloads of reports and sources. Each export runs a separate job with the format's `details` setting, so its output
// equals the CLI's.

import type { Format } from "fencepost";
import { zipSync } from "fflate";
import { getBaseName } from "../formatting.ts";
import { getFileBytes } from "../sourceFile.ts";
import { currentJob } from "./analysis.ts";
import { runBackgroundJob } from "./backgroundJob.ts";
import { exportConfig } from "./config.ts";
import { showNotice } from "./notice.ts";
import { CONFIG_FILE_NAME } from "./projectFiles.ts";
import { workspace } from "./workspace.ts";

export async function downloadExport(format: Format): Promise<void> {
  const { linked, name, unitPath } = workspace.value;
  const stem = linked ? name : getBaseName(unitPath).replace(/\.\w+$/, "");
  const fileName = `${stem}_${format.name === "c" ? "test" : format.name}.${format.extension}`;
  const options = { ...currentJob.value.options, details: format.details, record_queries: format.name === "smtlib" };
  const result = await runBackgroundJob(`Writing ${fileName}`, {
    ...currentJob.value,
    options,
    task: { kind: "render", format: format.name },
  });
  if (result?.text !== undefined) downloadFile(fileName, result.text);
}

export function downloadSources(): void {
  const { files, name } = workspace.value;
  const zip = zipSync(Object.fromEntries(files.map((file) => [file.path, getFileBytes(file)])));
  downloadFile(`${name.replace(/\.(c|zip)$/i, "")}.zip`, zip.slice());
}

export function downloadConfig(): void {
  downloadFile(CONFIG_FILE_NAME, getFileBytes(exportConfig(workspace.value)).slice());
}

export function downloadFile(fileName: string, contents: BlobPart): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([contents]));
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  showNotice(`Downloaded ${fileName}.`);
}
