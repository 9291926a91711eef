// Tests the packed and installed npm package, and runs the examples in docs/wasm.md.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { BRAKE_SOURCE, openPackagePage, repositoryRoot, runCli, test } from "./fixtures.ts";

const documentation = readFileSync(`${repositoryRoot}docs/wasm.md`, "utf8");
const [nodeExample = "", pageExample = ""] = [...documentation.matchAll(/^```js\n(.*?)^```/gms)].map(
  ([, code]) => code,
);

const SCRIPT = `
import { readFileSync } from "node:fs";
import { Project } from "fencepost";

const project = new Project();
const compileUnit = () => project.compile({ units: [{ path: "brake.c" }] }, { command: "mutate" });
project.write("brake.c", readFileSync("brake.c"));
const report = compileUnit().report();
project.write("brake.c", "\\n#error stop");
try {
  compileUnit();
} catch ({ name, detail }) {
  console.log(JSON.stringify({ report, name, detail }));
}
`;

test("the installed package matches the CLI report, throws errors with locations and runs the Node example", {
  tag: "@extended",
}, () => {
  const outputDirectory = test.info().outputPath();
  mkdirSync(outputDirectory, { recursive: true });
  const runProgram = (program: string, ...args: string[]) =>
    execFileSync(program, args, { cwd: outputDirectory, encoding: "utf8" });
  const utf16Source = Buffer.from(`\uFEFF${BRAKE_SOURCE}`, "utf16le");
  const files = { "package.json": "{}", "brake.c": utf16Source, "use.mjs": SCRIPT, "example.mjs": nodeExample };
  for (const [name, contents] of Object.entries(files)) writeFileSync(`${outputDirectory}/${name}`, contents);
  runProgram(
    "npm",
    "install",
    "--offline",
    "--no-audit",
    runProgram("npm", "pack", "--silent", `${repositoryRoot}wasm`).trim(),
  );

  const { report, name, detail } = JSON.parse(runProgram("node", "use.mjs"));
  expect(report).toEqual(JSON.parse(runCli(outputDirectory, "mutate", "brake.c", "--format", "json")));
  expect([name, detail.location.line]).toEqual(["InputError", 2]);

  expect(runProgram("node", "example.mjs")).toMatch(/speed: \S*'121'/);
  writeFileSync(`${outputDirectory}/brake.c`, BRAKE_SOURCE);
  runProgram("gcc", "test_brake.c", "-o", "test_brake");
  runProgram(`${outputDirectory}/test_brake`);
});

test("the documented browser example runs in a page", async ({ page }) => {
  const imports = JSON.stringify({ imports: { fencepost: "/pkg/fencepost.js" } });
  const body = `<script type="importmap">${imports}</script><script type="module">${pageExample}</script>`;
  await openPackagePage(page, body);
  await expect(page.locator("body")).toContainText(/celsius.*\b46\b/s);
});
