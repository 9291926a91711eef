// Tests that storage, share links and downloads lose nothing.

import { expect } from "@playwright/test";
import { unzipSync } from "fflate";
import { BRAKE_SOURCE, Playground, pageUrl, test } from "./fixtures.ts";

test("opening a second tab writes nothing", async ({ playground, page, context }) => {
  await playground.openProject({ "a.c": BRAKE_SOURCE, "b.c": "int b;" });
  await playground.waitForSave();
  const otherPlayground = await Playground.openPage(await context.newPage());
  await otherPlayground.clickButton("b.c");
  await otherPlayground.waitForSave();
  await playground.replaceSource("int first;");
  await playground.waitForSave();
  await expect(playground.getTextbox("Name of this work")).toHaveValue("project.zip");

  await playground.selectTile("Course", "1. Off by one");
  await playground.clickButton("Go to the exercise");
  await playground.clickButton("Add test");
  await playground.waitForSave();
  await otherPlayground.page.reload();
  await otherPlayground.expectColumn("celsius", [""]);
  await playground.getTextbox("T1 celsius").fill("69");
  await playground.waitForSave();
  await page.reload();
  await playground.expectColumn("celsius", ["69"]);
});

test("a changed, cut or escaped share link is reported, and a link keeps Latin-1 bytes", async ({
  playground,
  page,
}) => {
  const source = Buffer.from("int f(unsigned char c) { return c == (unsigned char)'\xe9'; }", "latin1");
  await playground.openFile("latin.c", source);
  const link = await playground.getShareLink();
  await playground.selectTile("Open", "Thermal derating");
  const openLink = (url: string) => page.evaluate((href) => location.assign(href), url);
  const replaceCharacter = (index: number) =>
    link.slice(0, index) + (link[index] === "A" ? "B" : "A") + link.slice(index + 1);
  const damagedLinks = [
    ...[pageUrl.length + 6, link.length - 200, link.length - 1].map(replaceCharacter),
    ...["#v1=", "#v2%3D", "#2=", "#"].map((prefix) => link.replace("#v2=", prefix)),
    `${pageUrl}#v2`,
  ];
  for (const damagedLink of damagedLinks) {
    await openLink(damagedLink);
    await expect(playground.notice).toContainText("The link cannot be opened");
    await playground.clickButton("Dismiss");
  }
  await expect(playground.editor).toContainText("SENSOR_MIN_C");
  await openLink(link);
  await expect(page.locator(".number-line")).toContainText("c = 233");
});

test("downloaded sources keep their encodings and line endings, with and without an edit", async ({
  playground,
  page,
}) => {
  const encodeFiles = (insertion: string) => ({
    "a.c": Buffer.from(`int a;\r\nint b;\n${insertion}int c;\r\n`),
    "b.c": Buffer.from(`\uFEFF/* é */\r\nint b;\r\n${insertion}int c;\r\n`),
    "c.c": Buffer.from(`\uFEFF/* é */\r\nint b;\r\n${insertion}int c;\r\n`, "utf16le").swap16(),
    "d.c": Buffer.from(`/* é */\r\nint b;\r\n${insertion}int c; /* ° */\r\n`, "latin1"),
  });
  const downloadFiles = async () => {
    const entries = Object.entries(unzipSync(await playground.downloadExport("sources")));
    return Object.fromEntries(entries.map(([path, bytes]) => [path, Buffer.from(bytes)]));
  };
  await playground.openProject(encodeFiles(""));
  expect(await downloadFiles()).toEqual(encodeFiles(""));
  for (const path of Object.keys(encodeFiles(""))) {
    await playground.clickButton(path);
    await playground.editor.press("ControlOrMeta+Home");
    for (const key of ["ArrowDown", "End", "Enter", ";"]) await page.keyboard.press(key);
  }
  expect(await downloadFiles()).toEqual(encodeFiles(";\r\n"));
});

test("a setting applies as it is typed, persists, and belongs to its workspace", { tag: "@extended" }, async ({
  playground,
  page,
}) => {
  const macros = page.getByLabel("Macros", { exact: true });
  await playground.selectView("Settings");
  await macros.pressSequentially("A=1 B");
  await page.getByLabel("Search effort").fill("0");
  await expect(page.getByRole("alert")).toContainText("1 still applies");
  await playground.waitForSave();
  await page.reload();
  await playground.selectView("Settings");
  await expect(macros).toHaveValue("A=1 B");
  await playground.selectTile("Open", "Thermal derating");
  await expect(macros).toHaveValue("");
});
