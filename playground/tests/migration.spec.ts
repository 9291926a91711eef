// Tests that the browser storage, share links and lessons of version 0.1 open whole. A build of that version saved the
// files `stored/*-v0.1.*`, and showed the scores that these tests expect.

import { expect } from "@playwright/test";
import { deflateSync, strToU8, unzipSync } from "fflate";
import { type Playground, pageUrl, readStoredFile, test } from "./fixtures.ts";

/** IndexedDB records by database, store and key. `{ "Uint8Array": [...] }` stands for such an array. */
const STORAGE_JSON = String(readStoredFile("browser-storage-v0.1.json"));

const defineClamp = (limit: number) => `static int clamp(int x) { return x > ${limit}; }\n`;

/** `clamp` in a.c has the legacy label `clamp`, because the definition in the header is not selected. */
const HEADER_FILES = {
  "a.c": defineClamp(10),
  "b.c": '#include "clamp.h"\nint use(int x) { return clamp(x); }\n',
  "clamp.h": defineClamp(20),
};

/** `clamp` in b.c and in c.c has the legacy label `clamp.inc:clamp`. */
const INCLUDE_FILES = {
  "a.c": defineClamp(10),
  "b.c": '#include "clamp.inc"\n',
  "c.c": '#include "clamp.inc"\n',
  "clamp.inc": defineClamp(20),
};

/** Returns a linked workspace with legacy keys. `inputsByLabel` has the value of `x` in each stored test. */
function createLegacyWorkspace(files: Record<string, string>, inputsByLabel: Record<string, string[]>) {
  const createTest = (x: string) => ({ id: "", given: true, steps: [{ inputs: { x }, outputs: {} }] });
  const tests = Object.entries(inputsByLabel).map(([label, inputs]) => [label, inputs.map(createTest)]);
  return {
    name: "legacy",
    files: Object.entries(files).map(([path, text]) => ({ path, text })),
    unitPath: "a.c",
    linked: true,
    include: [],
    defines: [],
    setAside: [] as string[],
    build: {},
    options: { tests: Object.fromEntries(tests) },
  };
}

async function openLink(playground: Playground, workspace: object): Promise<void> {
  const payload = Buffer.from(deflateSync(strToU8(JSON.stringify(workspace)))).toString("base64url");
  await playground.page.goto(`${pageUrl}#v1=${payload}`);
  await expect(playground.getTextbox("Name of this work")).toHaveValue("legacy");
}

/** Writes `json`, which has the form of `STORAGE_JSON`, to the page's IndexedDB. Then reloads the page. */
async function restoreStorage({ page }: Playground, json: string): Promise<void> {
  await page.evaluate(async (text) => {
    const databases: Record<string, Record<string, object>> = JSON.parse(text, (_key, value) =>
      value?.Uint8Array ? new Uint8Array(value.Uint8Array) : value,
    );
    for (const [databaseName, stores] of Object.entries(databases)) {
      for (const [storeName, records] of Object.entries(stores)) {
        const request = indexedDB.open(databaseName);
        request.onupgradeneeded = () => request.result.createObjectStore(storeName);
        await new Promise((resolve) => request.addEventListener("success", resolve));
        const transaction = request.result.transaction(storeName, "readwrite");
        for (const [key, value] of Object.entries(records)) transaction.objectStore(storeName).put(value, key);
        await new Promise((resolve) => transaction.addEventListener("complete", resolve));
      }
    }
  }, json);
  await page.reload();
}

async function selectFunction(playground: Playground, label: string): Promise<void> {
  await playground.page.getByRole("combobox", { name: "Function" }).selectOption(label);
  await playground.selectView("Tests");
}

async function expectUserTests(playground: Playground, label: string, inputs: string[]): Promise<void> {
  await selectFunction(playground, label);
  await expect(playground.page.locator(".summary")).toContainText(`${inputs.length} own test`);
  for (const [index, input] of inputs.entries()) {
    await expect(playground.getTextbox(`T${index + 1} x`)).toHaveValue(input);
  }
}

async function expectScores(playground: Playground, coverage: string, mutation: string): Promise<void> {
  await expect(playground.getScore("Coverage")).toContainText(`${coverage} covered`);
  await expect(playground.getScore("Mutation score")).toContainText(`${mutation} killed`);
}

/** Asserts that the open workspace has all files, settings and tests of the stored workspace “Pack”. */
async function expectPackWorkspace(playground: Playground): Promise<void> {
  const { page, panel } = playground;
  await expect(playground.getTextbox("Name of this work")).toHaveValue("Pack");
  await selectFunction(playground, "hot");
  await playground.expectColumn("celsius", ["80", "81"]);
  await playground.expectColumn("expected return", ["", "1"]);
  await expectScores(playground, "6 of 10", "10 of 14");
  await selectFunction(playground, "low");
  await playground.expectColumn("cells[1]", ["2999", "3000"]);
  await expectScores(playground, "4 of 5", "6 of 7");
  await selectFunction(playground, "idle");
  await expect(page.locator(".summary")).toContainText("3 generated tests · mbvc, decision");
  await page.getByRole("radio", { name: "My tests" }).check();
  await playground.expectColumn("amps", ["5"]);
  expect(String(await playground.downloadExport("csv"))).toMatch(/REQ-7.*Empty cell.*REQ-8/s);

  await playground.selectView("Settings");
  const settings = { Target: "avr", Macros: "MARGIN=2", "Include directories": "inc", "Search effort": "2" };
  for (const [label, value] of Object.entries(settings))
    await expect(page.getByLabel(label, { exact: true })).toHaveValue(value);
  await expect(panel.locator(".constraint code")).toHaveText([
    "hot: -40 ≤ celsius ≤ 125",
    "low: cells[4]",
    "low: n > 0",
  ]);
  const sources = Object.entries(unzipSync(await playground.downloadExport("sources")));
  const storedWorkspaces: object[] = Object.values(JSON.parse(STORAGE_JSON)["fencepost-work"].workspaces);
  const files = sources.map(([path, bytes]) => ({ path, text: String(Buffer.from(bytes)) }));
  expect(storedWorkspaces).toContainEqual(expect.objectContaining({ name: "Pack", files }));
}

test("the work, lessons, progress and theme that version 0.1 stored open whole", async ({ playground, page }) => {
  await restoreStorage(playground, STORAGE_JSON);
  await expectPackWorkspace(playground);
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");

  await playground.selectTile("Open", "clamps.zip");
  await expectUserTests(playground, "a.c:clamp", ["11"]);
  await expectScores(playground, "3 of 7", "4 of 7");
  // This score depends on a Latin-1 character in the source.
  await expectUserTests(playground, "b.c:clamp", ["233"]);
  await expectScores(playground, "3 of 7", "5 of 7");

  await playground.selectTile("Course", "5. MC/DC");
  await playground.clickButton("Go to the exercise");
  await playground.expectColumn("pin", ["1"]);
  for (const title of ["1. Off by one", "11. Debouncing"]) {
    await playground.selectTile("Course", `${title} ✓ passed`);
    await playground.clickButton("Go to the exercise");
    await expect(page.getByText("Exercise passed.")).toBeVisible();
  }
});

test("a share link and a lesson file of version 0.1 open whole", async ({ playground, page }) => {
  await page.goto(pageUrl + String(readStoredFile("share-link-v0.1.txt")).trim());
  await expectPackWorkspace(playground);
  await playground.clickButton("Course");
  const [lessonText] = JSON.parse(STORAGE_JSON)["fencepost-preferences"].preferences.lessons;
  await playground.uploadFile("Load a lesson", "own.toml", lessonText);
  await expect(playground.notice).toContainText("Loaded and checked 1 lesson");
});

test("a legacy link keeps the tests of a function that a header also defines, and is migrated once", {
  tag: "@extended",
}, async ({ playground, page }) => {
  await openLink(playground, createLegacyWorkspace(HEADER_FILES, { clamp: ["71", "72"], "a.c:clamp": ["73"] }));
  await expectUserTests(playground, "a.c:clamp", ["71", "72", "73"]);

  const link = await playground.getShareLink();
  await page.goto("about:blank");
  await page.goto(link);
  await expectUserTests(playground, "a.c:clamp", ["71", "72", "73"]);

  await playground.selectView("Settings");
  await page.getByRole("checkbox", { name: "All source files together" }).uncheck();
  await expectUserTests(playground, "clamp", ["71", "72", "73"]);
});

test("a legacy link keeps the tests and the hidden state of a function in an included file", {
  tag: "@extended",
}, async ({ playground, page }) => {
  const workspace = createLegacyWorkspace(INCLUDE_FILES, { "a.c:clamp": ["71"], "clamp.inc:clamp": ["81", "82"] });
  await openLink(playground, { ...workspace, setAside: ["clamp.inc:clamp"] });
  await expectUserTests(playground, "a.c:clamp", ["71"]);
  for (const label of ["b.c:clamp", "c.c:clamp"]) {
    await selectFunction(playground, label);
    await expect(page.locator(".summary")).toContainText("generated test");
    await playground.panel.getByText("My tests", { exact: true }).click();
    await expectUserTests(playground, label, ["81", "82"]);
  }
});

test("a legacy workspace in browser storage is migrated after its compile error is fixed", {
  tag: "@extended",
}, async ({ playground, page }) => {
  const workspace = createLegacyWorkspace({ ...HEADER_FILES, "a.c": "#error stop\n" }, { clamp: ["71"] });
  const databases = {
    "fencepost-work": { workspaces: { saved: { ...workspace, id: "saved", savedAt: 1 } } },
    "fencepost-preferences": { preferences: { last: "saved" } },
  };
  await restoreStorage(playground, JSON.stringify(databases));
  await expect(page.locator("footer")).toHaveAttribute("data-state", "failed");
  await playground.replaceSource(HEADER_FILES["a.c"]);
  await expectUserTests(playground, "a.c:clamp", ["71"]);

  await playground.waitForSave();
  await page.reload();
  await expectUserTests(playground, "a.c:clamp", ["71"]);
});
