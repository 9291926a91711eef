// Benchmarks the built page in Chromium, and the WASM engine in Node against the CLI. Fails only if reports differ.
// Usage: cargo xtask playground && cargo build --release && npm run benchmark [BENCHMARK…]
// The benchmark `realFile` opens the C file and the headers that the variable `C_FILES` lists, separated as in `PATH`.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { loadavg } from "node:os";
import { delimiter, dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "@playwright/test";
import { initSync, Project } from "../wasm/node.js";
import { findChromium } from "./tests/browsers.ts";

const pageUrl = new URL("dist/fencepost.html", import.meta.url);
const corpusDirectory = fileURLToPath(new URL("../corpus/", import.meta.url));
const executablePath = resolve(process.env.FENCEPOST ?? `${corpusDirectory}../target/release/fencepost`);
const benchmarkSource = readFileSync(`${corpusDirectory}plain/bms_cell_limits.c`, "utf8");
const EDIT_COUNT = 1000;
const FRAME_INTERVAL_MILLISECONDS = 17;

const computeQuantile = (times, fraction) => times.toSorted((a, b) => a - b)[Math.floor(fraction * (times.length - 1))];
const formatQuantiles = (times) =>
  `median ${computeQuantile(times, 0.5).toFixed(0)} ms, 95% ${computeQuantile(times, 0.95).toFixed(0)} ms`;
const formatMegabytes = (bytes) => (bytes / 1e6).toFixed(2);

console.log(`size: ${formatMegabytes(statSync(pageUrl).size)} MB`);
let browser;
const requestedNames = process.argv.slice(2);
const benchmarks = {
  firstResult: measureFirstResult,
  edits: measureEditLatency,
  realFile: measureRealFile,
  largeUnit: measureLargeUnit,
  engineMemory: measureEngineMemory,
  againstNative: compareWithNative,
};
for (const [name, runBenchmark] of Object.entries(benchmarks)) {
  if (requestedNames.length === 0 || requestedNames.includes(name)) await runBenchmark();
}
await browser?.close();
console.log(`load average: ${loadavg()[0].toFixed(1)}`);

/**
 * Opens the page in a new browser profile after `delayMilliseconds`. Returns the page and the time to its first result.
 * Defines `window.waitForFrame(isReady)`, which resolves to the timestamp of the frame that renders the next change after
 * which `isReady()` holds, and `window.waitForResult()`, which does so for the next result.
 */
async function openPage(delayMilliseconds = 0) {
  browser ??= await chromium.launch({ executablePath: findChromium() });
  const page = await browser.newPage();
  await sleep(delayMilliseconds);
  await page.addInitScript(() => {
    window.waitForFrame = (isReady) =>
      new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          if (!isReady()) return;
          observer.disconnect();
          requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
        });
        observer.observe(document, { subtree: true, childList: true, attributeFilter: ["data-state"] });
      });
    window.waitForResult = () => window.waitForFrame(() => document.querySelector("footer")?.dataset.state === "done");
    window.firstResultTime = window.waitForResult();
  });
  await page.goto(pageUrl.href);
  return { page, milliseconds: await page.evaluate(() => window.firstResultTime) };
}

/** Inserts `text` at the cursor. Returns the milliseconds until the result is rendered. */
function typeText(page, text) {
  return page.evaluate(async (text) => {
    const [start, nextResult] = [performance.now(), window.waitForResult()];
    document.execCommand("insertText", false, text);
    return (await nextResult) - start;
  }, text);
}

async function loadSource(page, text) {
  await page.getByRole("button", { name: "Open" }).click();
  await page.getByLabel("Files or a zip").setInputFiles({ name: "unit.c", mimeType: "", buffer: Buffer.from(text) });
  await page.getByRole("button", { name: "unit.c" }).waitFor();
  await page.locator("footer[data-state=done]").waitFor({ timeout: 600_000 });
  await page.getByRole("textbox", { name: "C source" }).press("ControlOrMeta+End");
}

/**
 * Measures the time to the first result, with and without a delay. A new profile opens a new window, and initialising
 * that window's UI competes with the page for CPU time.
 */
async function measureFirstResult() {
  for (const [scenario, delayMilliseconds] of Object.entries({
    "in an open window": 2500,
    "while the window is starting": 0,
  })) {
    const times = [];
    for (let iteration = 0; iteration < 11; iteration++) {
      const { page, milliseconds } = await openPage(delayMilliseconds);
      times.push(milliseconds);
      await page.close();
    }
    console.log(`first result ${scenario}: ${formatQuantiles(times)}`);
  }
}

async function measureEditLatency() {
  const { page } = await openPage();
  await loadSource(page, `${benchmarkSource}//`);
  const cdpSession = await page.context().newCDPSession(page);
  const [times, heapSizes] = [[], []];
  for (let editNumber = 1; editNumber <= EDIT_COUNT; editNumber++) {
    // Without a pause, each edit would start just after a frame, and the times would be multiples of the frame interval.
    await sleep(editNumber % FRAME_INTERVAL_MILLISECONDS);
    times.push(await typeText(page, "x"));
    if (editNumber % (EDIT_COUNT / 5) !== 0) continue;
    await cdpSession.send("HeapProfiler.collectGarbage");
    heapSizes.push(formatMegabytes((await cdpSession.send("Runtime.getHeapUsage")).usedSize));
  }
  console.log(`an edit to ${benchmarkSource.split("\n").length} lines: ${formatQuantiles(times)}`);
  console.log(`page's heap over ${EDIT_COUNT} edits: ${heapSizes.join(", ")} MB`);
  await page.close();
}

/** Measures the time from selecting `C_FILES` until the frame that shows the first function's scores. */
async function measureRealFile() {
  const paths = process.env.C_FILES?.split(delimiter);
  if (!paths) return console.log("a real file: not measured, because C_FILES is not set");
  const times = [];
  for (let iteration = 0; iteration < 7; iteration++) {
    const { page } = await openPage();
    await page.getByRole("textbox", { name: "C source" }).waitFor();
    await page.getByRole("button", { name: "Open" }).click();
    await page.evaluate(() => {
      const hasScores = () =>
        document.querySelector(".workspace-name").value !== initialName &&
        document.querySelector(".results:not(.stale) .score");
      const initialName = document.querySelector(".workspace-name").value;
      window.latency = new Promise((resolve) => {
        const measureLatency = ({ timeStamp }) =>
          window.waitForFrame(hasScores).then((time) => resolve(time - timeStamp));
        addEventListener("change", measureLatency, { capture: true, once: true });
      });
    });
    await page.getByLabel("Files or a zip").setInputFiles(paths);
    times.push(await page.evaluate(() => window.latency));
    await page.close();
  }
  const lineCount = readFileSync(paths[0], "utf8").split("\n").length - 1;
  console.log(`first scores of a real file of ${lineCount} lines: ${formatQuantiles(times)}`);
}

async function measureLargeUnit() {
  const formatDecision = (_, index) =>
    `if ((in[${index % 40}] > ${index} && in[${(index + 7) % 40}] != ${3 * index}) || (mode == ${index} && in[${(index + 13) % 40}] < 9)) out[${index % 20}]++;`;
  const text = `int in[40];\nunsigned out[20];\nvoid step(int mode) {\n${Array.from({ length: 100 }, formatDecision).join("\n")}\n}\n//`;
  const { page } = await openPage();
  await page.evaluate(() => {
    window.taskDurations = [0];
    const observer = new PerformanceObserver((list) =>
      window.taskDurations.push(...list.getEntries().map((task) => task.duration)),
    );
    observer.observe({ type: "longtask" });
  });
  await loadSource(page, text);
  await page.keyboard.type("typing while it runs", { delay: 80 });
  const milliseconds = await typeText(page, "x");
  for (const name of ["Tests", "Mutants", "Coverage"]) await page.getByRole("tab", { name }).click();
  const longestTaskDuration = await page.evaluate(() => Math.max(...window.taskDurations));
  console.log(
    `400 conditions: analysed in ${milliseconds.toFixed(0)} ms; longest task on the page ${longestTaskDuration || "under 50"} ms`,
  );
  await page.close();
}

function analyseUnit(project, path) {
  const run = project.compile({ units: [{ path }] }, { command: "mutate" });
  const report = run.render("json");
  run.free();
  return report;
}

function measureEngineMemory() {
  const [project, memorySizes] = [new Project(), []];
  for (let editNumber = 1; editNumber <= EDIT_COUNT; editNumber++) {
    project.write("unit.c", `${benchmarkSource}int variable_${editNumber};`);
    analyseUnit(project, "unit.c");
    if (editNumber % (EDIT_COUNT / 5) === 0) memorySizes.push(formatMegabytes(initSync().memory.buffer.byteLength));
  }
  console.log(`engine's memory over ${EDIT_COUNT} edits: ${memorySizes.join(", ")} MB`);
}

/**
 * Compares the CPU times of the WASM module and the CLI; CPU time is insensitive to machine load. Subtracts the CLI's
 * startup time. Reports the module's first pass over each unit separately, because it includes JIT compilation. A unit
 * whose first pass exceeds 5 seconds is not run again.
 */
function compareWithNative() {
  const paths = readdirSync(corpusDirectory, { recursive: true }).filter((name) => name.endsWith(".c"));
  const [project, timesByGroup] = [new Project(), new Map()];
  const startupMilliseconds = measureNativeTime(["--version"], 100).milliseconds;
  for (const path of paths.sort()) {
    project.write(path, readFileSync(corpusDirectory + path));
    const firstPass = measureWasmTime(project, path, 1);
    const iterationCount = Math.min(20, Math.ceil(200 / firstPass.milliseconds));
    const native = measureNativeTime(
      ["mutate", path, "--no-config", "--jobs", "1", "--format", "json"],
      iterationCount,
    );
    if (native.report !== firstPass.report.repeat(iterationCount)) {
      console.log(`corpus/${path}: THE REPORTS DIFFER`);
      process.exitCode = 1;
    }
    const wasm = firstPass.milliseconds > 5000 ? firstPass : measureWasmTime(project, path, iterationCount);
    const times = {
      first: firstPass.milliseconds,
      wasm: wasm.milliseconds,
      native: native.milliseconds - startupMilliseconds,
    };
    console.log(`  ${path}: native ${times.native.toFixed(1)} ms, WASM ${times.wasm.toFixed(1)} ms`);
    for (const group of [`corpus/${dirname(path)}`, `all ${paths.length} units`]) {
      timesByGroup.set(group, [...(timesByGroup.get(group) ?? []), times]);
    }
  }
  for (const [group, units] of [...timesByGroup].sort()) {
    const sumTimes = (key) => units.reduce((total, times) => total + times[key], 0);
    const [firstPass, wasm, native] = [sumTimes("first"), sumTimes("wasm"), sumTimes("native")];
    const worstRatio = Math.max(...units.map((times) => times.wasm / times.native));
    console.log(
      `${group}: native ${native.toFixed(0)} ms, WASM ${wasm.toFixed(0)} ms, ${(wasm / native).toFixed(2)}×` +
        ` (worst unit ${worstRatio.toFixed(2)}×; first pass ${firstPass.toFixed(0)} ms)`,
    );
  }
  if (!process.exitCode) console.log("all WASM reports are byte-identical to the CLI's");
}

function measureWasmTime(project, path, iterationCount) {
  const start = process.cpuUsage();
  const [report] = Array.from({ length: iterationCount }, () => analyseUnit(project, path));
  const { user, system } = process.cpuUsage(start);
  return { report, milliseconds: (user + system) / 1000 / iterationCount };
}

/** Runs the CLI with `args` `iterationCount` times, under bash's `time`: Node has no API for a child's CPU time. */
function measureNativeTime(args, iterationCount) {
  const script = `TIMEFORMAT='%3U %3S'; time for _ in {1..${iterationCount}}; do "$@" 2>/dev/null || exit; done`;
  const options = { cwd: corpusDirectory, encoding: "utf8", maxBuffer: 1 << 28, env: { ...process.env, LC_ALL: "C" } };
  const { status, stdout, stderr } = spawnSync("bash", ["-c", script, "bash", executablePath, ...args], options);
  if (status !== 0) throw new Error(`${executablePath} ${args.join(" ")} failed`);
  const [user, system] = stderr.split(" ").map(Number);
  return { report: stdout, milliseconds: ((user + system) * 1000) / iterationCount };
}
