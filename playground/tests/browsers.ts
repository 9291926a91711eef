// Locates the browsers that the tests run in, and adapts Playwright to an unmodified Firefox.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Browser } from "@playwright/test";

/** In order of preference. The headless shell opens a page much faster than a full browser does. */
const CHROMIUM_NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
const FIREFOX_NAMES = ["firefox-esr", "firefox"];

/** Firefox reuses its content processes, instead of starting one or two for each test. */
export const FIREFOX_PREFERENCES = {
  "dom.ipc.keepProcessesAlive.file": 1,
  "dom.ipc.keepProcessesAlive.web": 1,
  "dom.ipc.processCount": 1,
  "dom.ipc.processPrelaunch.enabled": false,
};

/** The internals of Playwright that `adaptToFirefox` depends on. */
interface BrowserInternals {
  _connection: { toImpl(browser: Browser): { _browserSession: BidiSession } };
}

interface BidiSession {
  send(method: string, parameters: object): Promise<unknown>;
  connection: { _transport: { onmessage(message: BidiMessage): void } };
}

interface BidiMessage {
  method?: string;
  params?: { download?: string; url?: string };
}

/** Returns the path of Chromium. Without one, Playwright uses the browser from `npx playwright install`. */
export function findChromium(): string | undefined {
  return process.env.CHROMIUM ?? findProgram(CHROMIUM_NAMES);
}

/** Returns the path of Firefox. Without one, Playwright looks in the system's default location. */
export function findFirefox(): string | undefined {
  return process.env.FIREFOX ?? findProgram(FIREFOX_NAMES);
}

/** Bridges two parts of WebDriver BiDi that Playwright 1.66 requires and Firefox 153 lacks, and opens pages as tabs. */
export function adaptToFirefox(browser: Browser): void {
  const session = (browser as unknown as BrowserInternals)._connection.toImpl(browser)._browserSession;
  const sendCommand = session.send.bind(session);
  session.send = async (method, parameters) => {
    // Playwright sends this command for each new context. Without it, the option `colorScheme` has no effect.
    if (method === "emulation.setMediaFeaturesOverride") return {};
    // Playwright opens a window for each page, which is much slower than a tab. Further pages still get windows, because
    // Firefox throttles a tab in the background.
    const isOnlyPage = browser.contexts().every((context) => context.pages().length === 0);
    if (method === "browsingContext.create" && isOnlyPage) return sendCommand(method, { ...parameters, type: "tab" });
    return sendCommand(method, parameters);
  };
  // Playwright ignores a download that has no ID. The URL of a blob is unique.
  const transport = session.connection._transport;
  const handleMessage = transport.onmessage;
  transport.onmessage = (message) => {
    if (message.method?.startsWith("browsingContext.download") && message.params)
      message.params.download ??= message.params.url;
    handleMessage(message);
  };
}

/** Returns the path of the first of `names` that is on `PATH`. */
function findProgram(names: string[]): string | undefined {
  const directories = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => directories.map((directory) => join(directory, name))).find(existsSync);
}
