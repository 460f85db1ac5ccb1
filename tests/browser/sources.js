// Where the pages under test come from. Nothing else here knows.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join, parse } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
export const folder = join(root, "target", "pages");
const built = (...path) => join(root, "target", "debug", ...path);
const namesIn = (...path) => readdirSync(join(root, ...path)).map((file) => parse(file).name);
const scenarioFile = (name) => join(root, "examples", "scenarios", `${name}.xml`);

const programs = namesIn("examples").filter((name) => !["own_binary", "scenarios"].includes(name));
const scenarios = namesIn("examples", "scenarios");
/** Each has a page of its name. */
export const examples = [...programs, ...scenarios];

/** Writes the examples' pages, and `hud`, `sparse`, `plots` and `empty`. */
export function writeRecordedPages() {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const cargo = (...words) => execFileSync("cargo", words, { cwd: root, env: { ...process.env, PAGES: folder } });
  cargo("build", "--quiet", "--profile", "test", "--all-features", "--examples");
  cargo("test", "--quiet", "--all-features", "--test", "suite", "--", "--ignored", "write_browser_pages");
  for (const name of programs) execFileSync(built("examples", name), { cwd: folder });
  for (const name of scenarios) {
    const flags = ["-o", `${name}.csv`, "--view", `${name}.html`, "--plot", `${name}.svg`];
    execFileSync(built("simobject"), ["run", scenarioFile(name), ...flags], { cwd: folder });
  }
}

export const recordedUrl = (name) => pathToFileURL(join(folder, `${name}.html`)).href;

/** Starts a live run of a minute, with a red buoy. */
export async function startLiveRun() {
  const run = spawn(built("simobject"), ["run", scenarioFile("mooring"), "--live"], { stdio: ["ignore", "ignore", "pipe"] });
  const exitCode = once(run, "exit").then(([code]) => code);
  for await (const line of createInterface({ input: run.stderr })) {
    const url = line.match(/http:\/\/127\.0\.0\.1:\S+/)?.[0];
    if (url) return { url, exitCode, kill: () => run.kill() };
  }
  throw new Error("the live run printed no address");
}
