// The first worker. Decodes, decompresses and compiles the embedded WASM module, then handles jobs like any worker.

import { initSync, Project } from "fencepost";
import { decompressText } from "./embedding.ts";
import "./worker.ts";

const WARM_UP_SOURCE = `#define LIMIT 9
typedef unsigned char byte;
byte state;
int f(byte a, int b) { if (a > LIMIT && (b + a <= 4 || a < 2)) state = 1; return state; }`;

const handleRequest = self.onmessage;

self.onmessage = async ({ data: encodedModule }: MessageEvent<string>) => {
  self.onmessage = handleRequest;
  try {
    const module = await WebAssembly.compile(await decompressText(encodedModule).arrayBuffer());
    postMessage(module);
    warmUpEngine(module);
  } catch (error) {
    reportError(error);
  }
};

postMessage("started");

/** Analyses a small program to trigger lazy compilation of `module` while the application script is still loading. */
function warmUpEngine(module: WebAssembly.Module): void {
  initSync({ module });
  const project = new Project();
  project.write("f.c", WARM_UP_SOURCE);
  const run = project.compile({ units: [{ path: "f.c" }] }, { command: "mutate", details: true });
  run.analyse(0);
  run.free();
  project.free();
}
