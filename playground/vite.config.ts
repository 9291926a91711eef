// Builds the page as a single HTML file that embeds the WASM module and a Content Security Policy that blocks all
// network requests.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build, defineConfig, type Plugin, type Rolldown } from "vite";
import { viteSingleFile } from "vite-plugin-singlefile";
import { encodeBase85 } from "./src/engine/embedding.ts";

const bindingsPath = fileURLToPath(new URL("../wasm/pkg/fencepost.js", import.meta.url));

const bindingsConfig = {
  resolve: { alias: { fencepost: bindingsPath } },
  worker: { plugins: () => [stripModulePath()] },
};

export default defineConfig({
  ...bindingsConfig,
  plugins: [stripModulePath(), viteSingleFile(), embedEngine(), forbidNetwork()],
  build: {
    // For older targets, `light-dark()` is compiled to a media query, which ignores the selected theme.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    modulePreload: false,
    rolldownOptions: { input: "fencepost.html" },
  },
});

function compressToText(data: string | Uint8Array): string {
  return encodeBase85(gzipSync(data, { level: 9 }));
}

/** Removes the `.wasm` URL from the bindings, because Vite would inline that file a second time, uncompressed. */
function stripModulePath(): Plugin {
  return {
    name: "strip-module-path",
    enforce: "pre",
    transform: (code, id) => (id === bindingsPath ? code.replace(/new URL\(.*import\.meta\.url\)/, "undefined") : null),
  };
}

/**
 * Embeds the bootstrap script and the gzipped WASM module before the application script. The module is a data block, so
 * the browser does not parse it as JavaScript.
 */
function embedEngine(): Plugin {
  return {
    name: "embed-engine",
    async transformIndexHtml(html) {
      const encodedModule = compressToText(readFileSync(bindingsPath.replace(/\.js$/, "_bg.wasm")));
      const [{ output }] = (await build({
        ...bindingsConfig,
        configFile: false,
        logLevel: "warn",
        build: { write: false, lib: { entry: "src/engine/bootstrap.ts", name: "bootstrap", formats: ["iife"] } },
      })) as [Rolldown.RolldownOutput];
      const scripts = `<script>${output[0].code}</script><script id="engine" type="application/gzip">${encodedModule}</script>`;
      return html.replace("</title>", (title) => title + scripts);
    },
  };
}

/**
 * Adds a Content Security Policy that allows only the two inline scripts, by hash. Compresses the application script
 * into a data block, which `bootstrap.ts` starts.
 */
function forbidNetwork(): Plugin {
  return {
    name: "forbid-network",
    enforce: "post",
    generateBundle: {
      order: "post",
      handler(_, bundle) {
        const htmlAsset = bundle["fencepost.html"];
        if (htmlAsset?.type !== "asset") throw new Error("the bundle has no asset named fencepost.html");
        const html = String(htmlAsset.source);
        const scripts = [...html.matchAll(/<script(?: type="module"[^>]*)?>(.+?)<\/script>/gs)];
        if (scripts.length !== 2) throw new Error(`expected 2 inline scripts, found ${scripts.length}`);
        const hashes = scripts.map(([, code = ""]) => `'sha256-${createHash("sha256").update(code).digest("base64")}'`);
        const policy = [
          "default-src 'none'",
          `script-src ${hashes.join(" ")} 'wasm-unsafe-eval'`,
          "worker-src blob:",
          "style-src 'unsafe-inline'",
          "font-src data:",
          "img-src data:",
          "base-uri 'none'",
          "form-action 'none'",
        ].join("; ");
        htmlAsset.source = html
          .replace("<title>", `<meta http-equiv="Content-Security-Policy" content="${policy}"><title>`)
          .replace(
            /<script type="module"[^>]*>(.+?)<\/script>/s,
            (_, code: string) => `<script id="application" type="application/gzip">${compressToText(code)}</script>`,
          );
      },
    },
  };
}
