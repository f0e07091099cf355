import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** They keep Chromium from calling out by itself. */
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export function launchChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath =
    process.env.DEADHOP_TEST_CHROMIUM ?? onPath.find((path) => existsSync(path));

  if (!executablePath) {
    throw new Error(
      "Chromium is not on PATH. Install it, or set DEADHOP_TEST_CHROMIUM to its path.",
    );
  }
  return chromium.launch({ executablePath, args: FLAGS });
}
