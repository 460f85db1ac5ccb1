// Where the pages under test come from. Nothing else here knows.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
export const folder = join(root, "target", "pages");

const ignoredTest = (name) => ["test", "--quiet", "--all-features", "--lib", "--", "--ignored", "--nocapture", name];

/** Writes the pages `tow`, `net`, `hud`, `plots` and `empty`. */
export function writeRecordedPages() {
  mkdirSync(folder, { recursive: true });
  execFileSync("cargo", ignoredTest("write_recorded_pages"), { cwd: root, env: { ...process.env, PAGES: folder } });
}

export const recordedUrl = (name) => pathToFileURL(join(folder, `${name}.html`)).href;

/** Starts a run that prints its address and goes on until it is stopped. */
export async function startLiveRun() {
  const run = spawn("cargo", ignoredTest("serve_live_page"), { cwd: root, stdio: ["ignore", "pipe", "inherit"] });
  const exitCode = once(run, "exit").then(([code]) => code);
  for await (const line of createInterface({ input: run.stdout })) {
    const url = line.match(/http:\/\/127\.0\.0\.1:\S+/)?.[0];
    if (url) return { url, exitCode, kill: () => run.kill() };
  }
  throw new Error("the live run printed no address");
}
