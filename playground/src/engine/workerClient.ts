// The main thread's handle on one worker. Sends it the files that have changed, and tracks its current request.

import type { SourceFile } from "../sourceFile.ts";
import { engineModule } from "./module.ts";
import type { Job, WorkerRequest, WorkerResponse } from "./protocol.ts";
import EngineWorker from "./worker.ts?worker&inline";

export class WorkerClient {
  /** The job of the latest request. */
  job?: Job;
  /** The value of `performance.now()` at the start of the current request. Undefined while the worker is idle. */
  requestTime?: number;
  /** The function that the current request analyses. */
  activeLabel?: string;
  /** The files sent to the worker, by path. */
  private files = new Map<string, SourceFile>();
  private isStarted = false;

  constructor(
    onResponse: (client: WorkerClient, response: WorkerResponse) => void,
    private readonly worker: Worker = new EngineWorker(),
  ) {
    const handleResponse = (response: WorkerResponse) => {
      if (response.kind === "compiled") this.activeLabel = response.activeLabel;
      else this.requestTime = this.activeLabel = undefined;
      onResponse(this, response);
    };
    worker.onmessage = ({ data }: MessageEvent<WorkerResponse>) => handleResponse(data);
    worker.onerror = ({ message }) => handleResponse({ kind: "crashed", text: message });
  }

  get isBusy(): boolean {
    return this.requestTime !== undefined;
  }

  /** Requests the task of `job`, or the analysis of its function `label`. */
  sendRequest(job: Job, label?: string): void {
    this.requestTime = performance.now();
    this.activeLabel = label;
    if (job === this.job && label !== undefined) {
      this.postRequest({ kind: "analyse", label });
      return;
    }
    if (!this.isStarted) this.postRequest({ kind: "start", module: engineModule });
    this.isStarted = true;
    const { files, ...settings } = job;
    const filesByPath = new Map(files.map((file) => [file.path, file]));
    for (const path of this.files.keys()) if (!filesByPath.has(path)) this.postRequest({ kind: "remove", path });
    for (const file of files) if (this.files.get(file.path) !== file) this.postRequest({ kind: "write", file });
    this.files = filesByPath;
    this.job = job;
    this.postRequest({ kind: "run", job: settings, label });
  }

  terminate(): void {
    this.worker.onmessage = this.worker.onerror = null;
    this.worker.terminate();
  }

  private postRequest(request: WorkerRequest): void {
    this.worker.postMessage(request);
  }
}
