// The test fixture and page object. A test fails if the page throws an exception or makes a network request.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { test as base, expect, type Locator, type Page, type Route } from "@playwright/test";
import { zipSync } from "fflate";
import { adaptToFirefox } from "./browsers.ts";
import { dropFiles } from "./drop.ts";

export const pageUrl = new URL("../dist/fencepost.html", import.meta.url).href;
export const repositoryRoot = fileURLToPath(new URL("../../", import.meta.url));

export const test = base.extend<{ playground: Playground }>({
  browser: [
    async ({ browser, browserName }, use) => {
      if (browserName === "firefox") adaptToFirefox(browser);
      await use(browser);
    },
    { scope: "worker" },
  ],
  playground: async ({ page, context }, use) => {
    const pageErrors: string[] = [];
    context.on("weberror", (error) => pageErrors.push(String(error.error())));
    context.on("console", (message) => message.type() === "error" && pageErrors.push(message.text()));
    context.on("request", (request) => {
      const isLocal = request.url().startsWith(pageUrl) || /^(blob|data):/.test(request.url());
      if (!isLocal) pageErrors.push(`requested ${request.url()}`);
    });
    await use(await Playground.openPage(page));
    expect(pageErrors).toEqual([]);
  },
});

/** Runs the CLI with `args` in `workingDirectory` and returns its standard output. */
export function runCli(workingDirectory: string, ...args: string[]): string {
  const program = process.env.FENCEPOST ?? `${repositoryRoot}target/debug/fencepost`;
  return execFileSync(program, args, {
    cwd: workingDirectory,
    encoding: "utf8",
    maxBuffer: 1 << 28,
    stdio: "pipe",
    timeout: 240_000,
    killSignal: "SIGKILL",
  });
}

/** Returns the contents of the file `name` in `tests/stored`, which another program or an earlier version wrote. */
export function readStoredFile(name: string): Buffer {
  return readFileSync(new URL(`stored/${name}`, import.meta.url));
}

/** Writes `files`, keyed by relative path, to the test's output directory. Returns that directory. */
export function writeFiles(files: Record<string, string | Buffer>): string {
  for (const [name, contents] of Object.entries(files)) {
    const path = test.info().outputPath(name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents);
  }
  return test.info().outputPath();
}

/** Answers each request of `page` for `http://localhost` with the result of `getResponse`, without a server. */
export async function mockServer(
  page: Page,
  getResponse: (path: string) => Parameters<Route["fulfill"]>[0],
): Promise<void> {
  await page.route("**", (route) => {
    const { origin, pathname } = new URL(route.request().url());
    return origin === "http://localhost" ? route.fulfill(getResponse(pathname)) : route.abort();
  });
  // While it is offline, Firefox fails a request before Playwright can intercept it.
  await page.context().setOffline(false);
}

/** Opens a page with the HTML `body` on a mock server that also has the files of the npm package. */
export async function openPackagePage(page: Page, body: string): Promise<void> {
  await mockServer(page, (path) =>
    path === "/" ? { body, contentType: "text/html" } : { path: `${repositoryRoot}wasm${path}` },
  );
  await page.goto("http://localhost/");
}

async function dispatchPaste(target: Locator, text: string): Promise<void> {
  await target.evaluate((element, pastedText) => {
    const event = new Event("paste", { cancelable: true });
    element.dispatchEvent(Object.assign(event, { clipboardData: { getData: () => pastedText } }));
  }, text);
}

export class Playground {
  constructor(readonly page: Page) {}

  static async openPage(page: Page, url = pageUrl): Promise<Playground> {
    await page.goto(url);
    const playground = new Playground(page);
    await playground.waitForAnalysis();
    return playground;
  }

  get editor() {
    return this.page.getByRole("textbox", { name: "C source" });
  }

  get panel() {
    return this.page.getByRole("tabpanel");
  }

  get notice() {
    return this.page.getByRole("complementary", { name: "Notice" });
  }

  getScore(name: "Coverage" | "Mutation score") {
    return this.page.getByRole("region", { name, exact: true });
  }

  getTextbox(name: string) {
    return this.page.getByRole("textbox", { name, exact: true });
  }

  async waitForAnalysis(): Promise<void> {
    await expect(this.page.locator("footer")).not.toHaveAttribute("data-state", "running");
  }

  async waitForSave(): Promise<void> {
    await expect(this.page.locator("footer")).toContainText("Saved in this browser");
  }

  async clickButton(name: string | RegExp): Promise<void> {
    await this.page.getByRole("button", { name, exact: true }).click();
  }

  async selectView(view: string): Promise<void> {
    await this.page.getByRole("tab", { name: view }).click();
  }

  /** Opens the header dialog named `dialog` and clicks the tile named `title`. */
  async selectTile(dialog: string, title: string): Promise<void> {
    await this.clickButton(dialog);
    const heading = this.page.locator("strong").getByText(title, { exact: true });
    await this.page.getByRole("dialog").getByRole("button").filter({ has: heading }).click();
  }

  async replaceSource(text: string): Promise<void> {
    await this.editor.press("ControlOrMeta+a");
    await dispatchPaste(this.editor, text);
  }

  async uploadFile(label: string, name: string, contents: string | Uint8Array): Promise<void> {
    await this.page.getByLabel(label).setInputFiles({ name, mimeType: "", buffer: Buffer.from(contents) });
  }

  async openFile(name: string, contents: string | Uint8Array): Promise<void> {
    await this.clickButton("Open");
    await this.uploadFile("Files or a zip", name, contents);
    await expect(this.getTextbox("Name of this work")).toHaveValue(name);
  }

  /** Simulates dropping the files or directories at `paths` from a file manager. */
  dropFiles(...paths: string[]): Promise<void> {
    return dropFiles(this.page, paths);
  }

  /** Opens `files`, keyed by relative path, as a zip archive. */
  async openProject(files: Record<string, string | Uint8Array>): Promise<void> {
    const entries = Object.entries(files).map(([path, contents]) => [path, Buffer.from(contents)]);
    await this.openFile("project.zip", zipSync(Object.fromEntries(entries)));
  }

  pasteText(cellName: string, text: string): Promise<void> {
    return dispatchPaste(this.getTextbox(cellName), text);
  }

  /** Asserts that the test table's column `name` has exactly `values`. */
  async expectColumn(name: string, values: string[]): Promise<void> {
    const cells = this.page.locator(`.test-table input[aria-label$=" ${name}"]`);
    await expect
      .poll(() => cells.evaluateAll((inputs) => inputs.map((input) => (input as HTMLInputElement).value)))
      .toEqual(values);
  }

  /** Switches to an empty suite of user tests, and adds one test. */
  async startUserTests(): Promise<void> {
    await this.selectView("Tests");
    await this.page.getByRole("radio", { name: "My tests" }).check();
    await this.clickButton("Add test");
  }

  downloadExport(format: string): Promise<Buffer> {
    return this.readDownload(() => this.selectTile("Download", format));
  }

  /** Returns the contents of the download that `action` starts. */
  async readDownload(action: () => Promise<void>): Promise<Buffer> {
    const [download] = await Promise.all([this.page.waitForEvent("download", { timeout: 0 }), action()]);
    return readFile(await download.path());
  }

  async getShareLink(): Promise<string> {
    await this.clickButton("Share");
    const link = await this.getTextbox("Link").inputValue();
    await this.clickButton("Close");
    return link;
  }
}

export const BRAKE_SOURCE = "int brake(int speed, int armed)\n{\n    return speed > 120 && armed;\n}\n";
