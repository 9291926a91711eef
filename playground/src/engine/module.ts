// Instantiates the WASM module that `bootstrap.ts` compiled, which all workers share. The main thread's instance lists
// names, validates settings and computes scores, but runs no analysis.

import init from "fencepost";

export let engineModule: WebAssembly.Module;

export async function loadEngine(): Promise<void> {
  engineModule = await compiledEngine;
  await init({ module_or_path: engineModule });
}
