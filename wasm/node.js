// The entry point for Node.js, whose `fetch` does not support file URLs. It initialises the module synchronously on import.

import { readFileSync } from "node:fs";
import { initSync } from "./pkg/fencepost.js";

initSync({ module: readFileSync(new URL("./pkg/fencepost_bg.wasm", import.meta.url)) });

export * from "./pkg/fencepost.js";
export { default } from "./pkg/fencepost.js";
