// Distributes the functions of a job over a pool of workers, and publishes the job's status. A `file:` page has no
// `SharedArrayBuffer` with which to interrupt the engine, so cancellation terminates a worker.

import { batch, effect, signal } from "@preact/signals";
import type { Message } from "fencepost";
import { getOwnValue } from "../dictionary.ts";
import {
  type Compilation,
  type FunctionEntry,
  type Job,
  serializeSettings,
  type TaskResult,
  type WorkerResponse,
} from "./protocol.ts";
import { WorkerClient } from "./workerClient.ts";

export interface JobStatus extends Compilation {
  job: Job;
  state: "running" | "done" | "stopped" | "failed" | "crashed";
  error?: Message;
  result?: TaskResult;
  milliseconds?: number;
}

/** The maximum run time of a superseded request. Letting a short one finish is faster than starting a new worker. */
const SUPERSEDED_REQUEST_TIMEOUT_MILLISECONDS = 120;
/** The run time after which a job gets more than one worker. Each further worker has to compile the sources again. */
const PARALLEL_DELAY_MILLISECONDS = 250;
/** One core is left to the main thread. Each worker holds a copy of the program, which limits their number to 4. */
const MAX_WORKER_COUNT = Math.min(Math.max(navigator.hardwareConcurrency - 1, 2), 4);
/** The minimum interval between progress updates. Each update re-renders, and a job can have thousands of functions. */
const UPDATE_INTERVAL_MILLISECONDS = 200;

/** The runners whose job is running. */
export const activeRunners = signal<JobRunner[]>([]);

export function stopAllJobs(): void {
  for (const runner of activeRunners.peek()) runner.stopJob();
}

export class JobRunner {
  readonly status = signal<JobStatus | undefined>(undefined);
  private clients: WorkerClient[] = [];
  private priorityLabel?: string;
  private startTime = 0;
  private scheduleTimer?: number;
  /** Analysed functions not yet published in `status`, by label. */
  private readonly bufferedEntries = new Map<string, FunctionEntry>();
  private flushTimer?: number;

  /** `initialWorker` is an already started worker, which is used instead of creating the first one. */
  constructor(private initialWorker?: Worker) {}

  /** Starts `job`, superseding any previous job. The function labelled `priorityLabel` is analysed first. */
  startJob(job: Job, priorityLabel?: string): void {
    const compilation = this.findReusableResults(job) ?? { entries: [], warnings: [], cTests: [] };
    this.bufferedEntries.clear();
    clearTimeout(this.flushTimer);
    this.flushTimer = undefined;
    this.priorityLabel = priorityLabel;
    this.startTime = performance.now();
    this.publishStatus({ ...compilation, job, state: "running" });
    this.scheduleRequests();
  }

  /** Runs `job` and resolves to its final status. No other job may be started meanwhile. */
  async completeJob(job: Job): Promise<JobStatus> {
    this.startJob(job);
    const { promise, resolve } = Promise.withResolvers<JobStatus>();
    const disposeEffect = effect(() => {
      if (this.status.value && this.status.value.state !== "running") resolve(this.status.value);
    });
    return promise.finally(disposeEffect);
  }

  /** Continues the current job with the function `label`, even after a stop or a crash. Keeps the finished results. */
  resumeJob(label?: string): void {
    const state = this.status.peek()?.state;
    if (state === undefined || state === "done" || state === "failed") return;
    this.priorityLabel = label;
    const isQueued = this.listPendingLabels().some((other) => other === label);
    const lastClient = this.clients.at(-1);
    if (isQueued && lastClient && this.clients.filter(({ isBusy }) => isBusy).length >= this.getMaxWorkerCount())
      this.removeClient(lastClient);
    if (state !== "running") this.updateStatus({ state: "running", error: undefined });
    this.scheduleRequests();
  }

  /** Cancels the current job and releases the workers. `status` retains the results of completed functions. */
  stopJob(): void {
    for (const client of this.clients) this.removeClient(client);
    if (this.status.peek()?.state === "running") this.updateStatus({ state: "stopped" });
  }

  /** If `job` differs from the previous job only in its tests, returns that compilation with the unaffected results. */
  private findReusableResults(job: Job): Compilation | undefined {
    const previous = this.status.peek();
    if (!previous?.entries.length || job.task || previous.job.files !== job.files) return undefined;
    if (serializeSettings(previous.job) !== serializeSettings(job)) return undefined;
    const entries = this.mergeEntries().map((entry) => {
      const { label, key, name, unit, location } = entry;
      const hasSameTests = getOwnValue(previous.job.tests, key) === getOwnValue(job.tests, key);
      return hasSameTests ? entry : { label, key, name, unit, location };
    });
    return { entries, warnings: previous.warnings, cTests: previous.cTests, target: previous.target };
  }

  /** Sends pending requests to idle or new workers, and ends the job if none is pending or active. */
  private scheduleRequests(): void {
    clearTimeout(this.scheduleTimer);
    const { job, state, entries } = this.status.peek() as JobStatus;
    if (state !== "running") return;
    const now = performance.now();
    const getDeadline = (client: WorkerClient) => (client.requestTime ?? now) + SUPERSEDED_REQUEST_TIMEOUT_MILLISECONDS;
    const listSupersededClients = () => this.clients.filter((client) => client.isBusy && client.job !== job);
    for (const client of listSupersededClients()) if (getDeadline(client) <= now) this.removeClient(client);

    const hasActiveRequest = () => this.clients.some((client) => client.isBusy && client.job === job);
    // The functions are unknown until the first request has compiled the sources.
    const labels =
      entries.length > 0 ? this.listPendingLabels() : hasActiveRequest() ? [] : [job.onlyLabel ?? this.priorityLabel];
    const freeCount = this.getMaxWorkerCount() - this.clients.filter(({ isBusy }) => isBusy).length;
    for (const label of labels.slice(0, Math.max(freeCount, 0))) {
      const client = this.clients.find(({ isBusy }) => !isBusy) ?? this.addClient();
      client.sendRequest(job, label);
    }
    if (labels.length === 0 && !hasActiveRequest()) {
      this.updateStatus({ state: "done", milliseconds: now - this.startTime });
      return;
    }
    const wakeTimes = [...listSupersededClients().map(getDeadline), this.startTime + PARALLEL_DELAY_MILLISECONDS];
    const delay = Math.min(...wakeTimes.filter((time) => time > now)) - now;
    if (Number.isFinite(delay)) this.scheduleTimer = window.setTimeout(() => this.scheduleRequests(), Math.ceil(delay));
  }

  private getMaxWorkerCount(): number {
    // Each compilation runs all C tests on all mutants, so further workers would only repeat that work.
    const hasCTests = Boolean(this.status.peek()?.job.inputs.c_tests?.length);
    return hasCTests || performance.now() - this.startTime < PARALLEL_DELAY_MILLISECONDS ? 1 : MAX_WORKER_COUNT;
  }

  /** Returns the labels of the functions that are neither analysed nor being analysed, with `priorityLabel` first. */
  private listPendingLabels(): string[] {
    const { job } = this.status.peek() as JobStatus;
    const isActive = (label: string) =>
      this.clients.some((client) => client.job === job && client.activeLabel === label);
    return this.mergeEntries()
      .filter(({ label, report, error }) => !report && !error && (job.onlyLabel ?? label) === label && !isActive(label))
      .map(({ label }) => label)
      .sort((left, right) => Number(right === this.priorityLabel) - Number(left === this.priorityLabel));
  }

  private addClient(): WorkerClient {
    // A response may publish two statuses, of which observers need only the last.
    const client = new WorkerClient((...values) => batch(() => this.handleResponse(...values)), this.initialWorker);
    this.initialWorker = undefined;
    this.clients.push(client);
    return client;
  }

  private removeClient(client: WorkerClient): void {
    client.terminate();
    this.clients = this.clients.filter((other) => other !== client);
  }

  private handleResponse(client: WorkerClient, response: WorkerResponse): void {
    const { job, state, entries } = this.status.peek() as JobStatus;
    if (response.kind === "crashed") this.removeClient(client);
    if (client.job === job && state === "running") {
      if (response.kind === "compiled") {
        if (entries.length === 0) this.updateStatus(response.compilation);
      } else if (response.kind === "analysed" && response.entry) {
        this.bufferedEntries.set(response.entry.label, response.entry);
        if (this.flushTimer === undefined || response.entry.label === this.priorityLabel) this.flushEntries();
      } else if (response.kind === "failed") this.updateStatus({ state: "failed", error: response.error });
      else if (response.kind === "crashed") {
        this.updateStatus({ state: "crashed", error: { text: response.text } });
        this.stopJob();
      } else {
        const result = response.kind === "done" ? response.result : undefined;
        this.updateStatus({ state: "done", result, milliseconds: performance.now() - this.startTime });
      }
    }
    this.scheduleRequests();
  }

  private flushEntries(): void {
    clearTimeout(this.flushTimer);
    this.flushTimer = undefined;
    if (this.bufferedEntries.size === 0) return;
    this.flushTimer = window.setTimeout(() => this.flushEntries(), UPDATE_INTERVAL_MILLISECONDS);
    this.updateStatus({});
  }

  private mergeEntries(): FunctionEntry[] {
    return (this.status.peek()?.entries ?? []).map((entry) => this.bufferedEntries.get(entry.label) ?? entry);
  }

  private updateStatus(fields: Partial<JobStatus>): void {
    const entries = this.mergeEntries();
    this.bufferedEntries.clear();
    this.publishStatus({ ...(this.status.peek() as JobStatus), entries, ...fields });
  }

  private publishStatus(status: JobStatus): void {
    const isRunning = status.state === "running";
    if (isRunning !== activeRunners.peek().includes(this))
      activeRunners.value = isRunning
        ? [...activeRunners.peek(), this]
        : activeRunners.peek().filter((other) => other !== this);
    this.status.value = status;
  }
}
