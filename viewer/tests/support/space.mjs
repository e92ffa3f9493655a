// Traces for the space view's tests, and its code bundled to run without a browser.
import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { RANKSCOPE, SCRATCH, SOURCE } from "./product.mjs";

/** Writes a trace of tests/viewer/space_traces.c. `events` has a line for each Enter and Leave. */
export function spaceTrace(name) {
  const folder = join(SCRATCH, name);
  const program = join(dirname(RANKSCOPE), "tests/space_traces");
  return {
    folder,
    events: execFileSync(program, [name, folder], { maxBuffer: 2 ** 26 }).toString(),
  };
}

/** All that these modules under viewer/src export. */
export function modules(...names) {
  const outfile = join(SCRATCH, "space-modules.mjs");
  const contents = names.map((name) => `export * from "./${name}";`).join("");
  buildSync({
    stdin: { contents, resolveDir: join(SOURCE, "viewer/src") },
    bundle: true,
    format: "esm",
    outfile,
  });
  return import(outfile);
}
