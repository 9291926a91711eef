// The bootstrap script. Starts a worker that decompresses and compiles the WASM module in parallel with the application
// script. A worker cannot start while the main thread is busy, so the application script is deferred until the worker
// has started.

import BootstrapWorker from "./bootstrapWorker.ts?worker&inline";
import { decompressText } from "./embedding.ts";

declare global {
  var compiledEngine: Promise<WebAssembly.Module>;
  /** Available for jobs after `compiledEngine` resolves. */
  var firstWorker: Worker;
  /** The children of `<head>` in the HTML file, without those that scripts add. */
  var originalHeadElements: Element[];
}

const worker = new BootstrapWorker();
globalThis.firstWorker = worker;
const documentParsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

// Posts the encoded module to the worker as soon as its element is parsed, before the rest of the document.
new MutationObserver((_, observer) => {
  if (!document.getElementById("engine")?.nextSibling) return;
  observer.disconnect();
  worker.postMessage(getElementText("engine"));
}).observe(document.head, { childList: true });

globalThis.compiledEngine = receiveMessage().then(receiveMessage<WebAssembly.Module>);

// The application also starts after a worker error, so that it can display the error.
for (const type of ["message", "error"]) worker.addEventListener(type, startApplication, { once: true });

async function startApplication(): Promise<void> {
  await documentParsed;
  const text = await decompressText(getElementText("application") ?? "").text();
  globalThis.originalHeadElements = [...document.head.children];
  document.head.append(Object.assign(document.createElement("script"), { type: "module", text }));
}

function receiveMessage<Data>(): Promise<Data> {
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
  });
}

function getElementText(id: string): string | undefined {
  return document.getElementById(id)?.textContent;
}
