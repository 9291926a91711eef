import { defineConfig } from "@playwright/test";
import { FIREFOX_PREFERENCES, findChromium, findFirefox } from "./tests/browsers.ts";

/** Matches what Firefox skips by default: tagged tests, and the files that test views rather than browser APIs. */
const EXTENDED_TESTS = /@extended|\b(accessibility|course|project|scores|trainer|views)\.spec\.ts/;

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  workers: 2,
  // These timeouts only terminate a hung test. No test asserts on elapsed time.
  timeout: 900_000,
  expect: { timeout: 60_000 },
  reporter: "list",
  use: { offline: true, actionTimeout: 60_000 },
  projects: [
    { name: "chromium", use: { launchOptions: { executablePath: findChromium() } } },
    {
      name: "firefox",
      grepInvert: process.env.EXTENDED_TESTS ? undefined : EXTENDED_TESTS,
      // This channel drives a stock Firefox through WebDriver BiDi.
      use: {
        browserName: "firefox",
        channel: "moz-firefox",
        launchOptions: { executablePath: findFirefox(), firefoxUserPrefs: FIREFOX_PREFERENCES },
      },
    },
  ],
});
