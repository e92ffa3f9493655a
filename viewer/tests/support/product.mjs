// Runs the built program for browser tests and scripts. Everything is cleaned up at exit.
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const SOURCE = fileURLToPath(new URL("../../..", import.meta.url));
export const SHARED = join(SOURCE, "../shared");
export const RANKSCOPE = process.env.RANKSCOPE ?? join(SOURCE, "build/rankscope");
export const SCRATCH = mkdtempSync(join(tmpdir(), "rankscope-viewer-"));

const env = { ...process.env, RANKSCOPE_CACHE: join(SCRATCH, "cache") };
const servers = [];

process.on("exit", () => {
  for (const server of servers) server.kill();
  rmSync(SCRATCH, { recursive: true, force: true });
});

/** The option of a test that needs the public test files. */
export const needsShared = { skip: !existsSync(join(SHARED, "data")) && "../shared is missing" };
if (needsShared.skip && process.env.CI === "true") throw new Error("CI needs ../shared");

/** Unpacks a shared OTF2 trace and returns its folder. */
export function sharedTrace(name) {
  execFileSync("tar", ["xf", join(SHARED, `data/otf2/${name}.tar.xz`), "-C", SCRATCH]);
  return join(SCRATCH, name);
}

/** Writes one of the traces of tests/viewer/traces.c and returns its folder. */
export function knownTrace(name, folder = join(SCRATCH, name)) {
  if (!existsSync(folder))
    execFileSync(join(dirname(RANKSCOPE), "tests/viewer_traces"), [name, folder]);
  return folder;
}

/** Writes one of the Darshan logs of tests/viewer/logs.c and returns its path. */
export function knownLog(name) {
  const path = join(SCRATCH, `${name}.darshan`);
  execFileSync(join(dirname(RANKSCOPE), "tests/viewer_logs"), [path, name]);
  return path;
}

/** Runs `rankscope ...args` in SCRATCH and returns its output. */
export function rankscope(...args) {
  return execFileSync(RANKSCOPE, args, {
    cwd: SCRATCH,
    env,
    stdio: "pipe",
    maxBuffer: 2 ** 28,
  }).toString();
}

/** Starts `rankscope view ...args` in SCRATCH and returns its address. */
export async function view(...args) {
  const server = spawn(RANKSCOPE, ["view", "--no-open", ...args], { cwd: SCRATCH, env });
  let complaints = "";
  servers.push(server);
  server.stderr.on("data", (text) => (complaints += text));
  for await (const url of createInterface(server.stdout)) {
    for (const handle of [server, server.stdout, server.stderr]) handle.unref();
    return url;
  }
  throw new Error(`rankscope view failed: ${complaints}`);
}
