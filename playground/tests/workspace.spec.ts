// Tests of workspace import, export and persistence: files, downloads, share links and storage.

import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect } from "@playwright/test";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { BRAKE_SOURCE, mockServer, Playground, pageUrl, runCli, test, writeFiles } from "./fixtures.ts";

const PROJECT_FILES = {
  "firmware/inc/limits_of_pack.h": "#define TOP 77\n",
  "firmware/src/a.c": '#include "limits_of_pack.h"\nint hot(int celsius) { return celsius > TOP; }\n',
  "firmware/src/brake.c": BRAKE_SOURCE,
};

test("a dropped directory is opened and its includes are resolved", async ({ playground, page }) => {
  await playground.dropFiles(`${writeFiles({ ...PROJECT_FILES, "firmware/notes.txt": "" })}/firmware`);
  await expect(playground.notice).toContainText("Opened 2 source files and 1 header.");
  await expect(page.locator(".number-line")).toContainText("celsius = 78");
  await playground.clickButton("limits_of_pack.h");
  await playground.replaceSource("#define TOP 50");
  await expect(page.locator(".number-line")).toContainText("celsius = 51");
  await playground.clickButton("brake.c");
  await expect(page.getByRole("combobox", { name: "Function" })).toHaveValue("brake");
  await playground.selectView("Settings");
  await page.getByRole("checkbox", { name: "All source files" }).check();
  await expect(page.getByRole("combobox", { name: "Function" }).getByRole("option")).toHaveText(["hot", "brake"]);
});

test("a hosted page reads a dropped directory without the FileSystemHandle API", async ({ page }) => {
  await mockServer(page, () => ({ path: fileURLToPath(pageUrl) }));
  await page.addInitScript("delete DataTransferItem.prototype.getAsFileSystemHandle");
  const playground = await Playground.openPage(page, "http://localhost/fencepost.html");
  await playground.dropFiles(`${writeFiles(PROJECT_FILES)}/firmware`);
  await expect(page.locator(".number-line")).toContainText("celsius = 78");
});

test("a zip archive round-trips, and an invalid archive is rejected", { tag: "@extended" }, async ({
  playground,
  page,
}) => {
  const files = Object.fromEntries(Object.entries(PROJECT_FILES).map(([path, text]) => [path, strToU8(text)]));
  await playground.openFile("firmware.zip", zipSync({ ...files, "__MACOSX/firmware/._a.c": new Uint8Array(9) }));
  await expect(page.locator(".number-line")).toContainText("celsius = 78");
  const zipEntries = Object.entries(unzipSync(await playground.downloadExport("sources")));
  expect(Object.fromEntries(zipEntries.map(([path, bytes]) => [path, strFromU8(bytes)]))).toEqual(PROJECT_FILES);
  await playground.clickButton("Open");
  await playground.uploadFile("Files or a zip", "bad.zip", "not a zip");
  await expect(playground.notice).toContainText("The files cannot be opened");
  await expect(playground.editor).toContainText("int hot");
});

test("dropped files with CRLF, a BOM, UTF-16 or Latin-1 produce the same report as UTF-8", async ({ playground }) => {
  const utf8Source = `/* °C */\n${BRAKE_SOURCE}`;
  const expected = runCli(writeFiles({ "brake.c": utf8Source }), "mutate", "brake.c", "--format", "json");
  const encodeUtf16 = () => Buffer.from(`\uFEFF${utf8Source.replaceAll("\n", "\r\n")}`, "utf16le");
  const encodedVariants = [
    utf8Source.replaceAll("\n", "\r\n"),
    `\uFEFF${utf8Source}`,
    encodeUtf16(),
    encodeUtf16().swap16(),
    Buffer.from(utf8Source, "latin1"),
  ];
  for (const contents of encodedVariants) {
    await playground.getTextbox("Name of this work").fill("");
    await playground.dropFiles(`${writeFiles({ "brake.c": contents })}/brake.c`);
    await expect(playground.getTextbox("Name of this work")).toHaveValue("brake.c");
    await expect(playground.page.locator(".cm-content .mark").first()).toHaveText("speed > 120");
    expect(String(await playground.downloadExport("json"))).toBe(expected);
  }
});

test("a non-UTF-8 file produces the CLI report before and after conversion", { tag: "@extended" }, async ({
  playground,
  page,
}) => {
  const files = {
    "latin.c": Buffer.from("int f(unsigned char c) { return c == (unsigned char)'\xe9'; }", "latin1"),
    // In Shift-JIS, the comment's second byte is a backslash.
    "japanese.c": Buffer.from("int f(int x) { // \x95\x5c\n return x > 3; }", "latin1"),
  };
  const generateReport = (...args: string[]) => runCli(writeFiles(files), "mutate", ...args, "--format", "json");
  await playground.openFile("latin.c", files["latin.c"]);
  expect(String(await playground.downloadExport("json"))).toBe(generateReport("latin.c"));
  await playground.openFile("japanese.c", files["japanese.c"]);
  await expect(page.getByRole("alert")).toContainText("japanese.c:1:");
  await page.getByRole("combobox", { name: "Encoding" }).selectOption("shift_jis");
  await expect(playground.editor).toContainText("// 表");
  expect(String(await playground.downloadExport("json"))).toBe(generateReport("japanese.c", "--encoding", "shift_jis"));
});

test("files are added, renamed and removed", { tag: "@extended" }, async ({ playground, page }) => {
  await playground.replaceSource('#include "top.h"\nint hot(int celsius) { return celsius > TOP; }');
  await playground.clickButton("New file");
  await playground.getTextbox("File name").fill("tpo.h");
  await playground.clickButton("Add");
  await playground.replaceSource("#define TOP 5");
  await playground.clickButton("Rename…");
  await playground.getTextbox("File name").fill("top.h");
  await playground.clickButton("Rename");
  await expect(page.locator(".number-line")).toContainText("celsius = 6");
  await playground.clickButton("Rename…");
  await playground.clickButton("Remove the file");
  await expect(page.getByRole("button", { name: "top.h" })).toBeHidden();
  await playground.clickButton("Undo");
  await expect(playground.editor).toHaveText("#define TOP 5");
});

test("exports equal the CLI output, the C tests pass, and the CSV export can be imported", async ({
  playground,
  page,
}) => {
  const outputDirectory = writeFiles({ "brake.c": BRAKE_SOURCE });
  await playground.openFile("brake.c", BRAKE_SOURCE);
  await playground.clickButton("Download");
  const formats = (await page.getByRole("dialog").locator("strong").allTextContents()).slice(0, -2);
  await playground.clickButton("Close");
  expect(formats).toEqual(expect.arrayContaining(["c", "json", "csv", "html"]));
  const exported = new Map<string, string>();
  for (const format of formats) {
    exported.set(format, String(await playground.downloadExport(format)));
    expect(exported.get(format), format).toBe(runCli(outputDirectory, "mutate", "brake.c", "--format", format));
  }
  writeFiles({ "test.c": exported.get("c") ?? "" });
  execFileSync("gcc", ["test.c", "-o", "test"], { cwd: outputDirectory });
  execFileSync(`${outputDirectory}/test`);

  await playground.selectView("Tests");
  await playground.uploadFile("Import", "tests.csv", exported.get("csv") ?? "");
  await expect(page.getByRole("radio", { name: "My tests" })).toBeChecked();
  await expect(playground.getScore("Mutation score")).toContainText("7 of 7 killed");
  await playground.getTextbox("T1 speed").fill("777");
  await playground.getTextbox("T1 expected return").fill("");
  expect(String(await playground.downloadExport("csv"))).toContain("777");
});

test("a workspace persists after a reload and after opening an example or a share link", async ({
  playground,
  page,
}) => {
  const link = await playground.getShareLink();
  await playground.replaceSource(BRAKE_SOURCE);
  await playground.getTextbox("Name of this work").fill("Mine");
  await playground.waitForSave();
  await page.reload();
  await expect(playground.editor).toContainText("int brake");
  await playground.selectTile("Open", "Thermal derating");
  await expect(playground.editor).toContainText("SENSOR_MIN_C");
  await page.goto(link);
  await expect(playground.editor).toContainText("charge_mode");
  await playground.selectTile("Open", "Mine");
  await expect(playground.editor).toContainText("int brake");
});

test("a write conflict between two tabs preserves both versions", async ({ playground, context }) => {
  await playground.getTextbox("Name of this work").fill("Mine");
  await playground.waitForSave();
  const otherPlayground = await Playground.openPage(await context.newPage());
  await otherPlayground.replaceSource("int second;");
  await otherPlayground.waitForSave();
  await playground.replaceSource("int first;");
  await expect(playground.notice).toContainText("kept as a copy");
  await playground.waitForSave();
  await playground.selectTile("Open", "Mine");
  await expect(playground.editor).toHaveText("int second;");
  await playground.selectTile("Open", "Mine (copy)");
  await expect(playground.editor).toHaveText("int first;");
});

test("a share link restores sources, settings and tests in another browser context", async ({
  playground,
  browser,
}) => {
  await playground.replaceSource(`// °C 🙂\n${BRAKE_SOURCE}`);
  await playground.selectView("Tests");
  await playground.getTextbox("T1 speed").fill("777");
  await playground.selectView("Settings");
  await playground.page.getByRole("combobox", { name: "Target" }).selectOption("msp430");
  const link = await playground.getShareLink();
  expect(link).toContain("#v2=");

  const otherPlayground = await Playground.openPage(await browser.newPage(), link);
  await expect(otherPlayground.editor).toContainText("°C 🙂");
  await expect(otherPlayground.page.locator("footer")).toContainText("msp430");
  await otherPlayground.selectView("Tests");
  await expect(otherPlayground.getTextbox("T1 speed")).toHaveValue("777");
  await otherPlayground.page.goto(link.slice(0, -40));
  await expect(otherPlayground.notice).toContainText("corrupt or truncated");
  await otherPlayground.page.goto(`${pageUrl}#v3=abc`);
  await expect(otherPlayground.notice).toContainText("unsupported format version 3");
  await expect(otherPlayground.editor).toContainText("°C 🙂");
  await otherPlayground.page.close();
});

test("HTML in sources, file names, lessons and share links is rendered as text", async ({ playground, page }) => {
  const markup = "<img src=x id=injected>";
  const code = `int constructor(char toString) { return toString > "${markup}"[toString & 7]; }`;
  await playground.openFile(`${markup}.c`, code);
  await page.goto(await playground.getShareLink());
  await expect(page.getByRole("navigation", { name: "Files" })).toHaveText(`${markup}.c`);
  for (const view of ["Coverage", "Tests", "Mutants"]) {
    await playground.selectView(view);
    await expect(playground.panel).toContainText(markup);
    await expect(page.locator("#injected")).toHaveCount(0);
  }
  const unit = `function = "constructor"\ncode = '${code}'`;
  const text = `${markup}\n\n**${markup}** [link](javascript:void(0)) ![picture](x)`;
  await playground.clickButton("Course");
  await playground.uploadFile(
    "Load a lesson",
    "markup.toml",
    `title = '${markup}'\ntext = '''${text}'''\n[example]\n${unit}\n[exercise]\n${unit}\ntask = ""\ngoal = "kill"`,
  );
  await expect(page.getByRole("article")).toContainText(`${markup} [link](javascript:void(0)) ![picture](x)`);
  await expect(page.locator("#injected, article a, article img")).toHaveCount(0);
});
