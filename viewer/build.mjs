// Usage: node build.mjs FOLDER
// Bundles the viewer into FOLDER/site, and into FOLDER/assets.c, which the library embeds.
import { build } from "esbuild";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const folder = resolve(process.argv[2]);
const site = join(folder, "site");

rmSync(site, { recursive: true, force: true });
const options = {
  absWorkingDir: here,
  outdir: site,
  bundle: true,
  minify: true,
  target: "es2022",
  loader: { ".glsl": "text", ".svg": "dataurl", ".woff2": "file" },
  assetNames: "[name]",
  logLevel: "warning",
};
await build({
  ...options,
  entryPoints: { main: "src/main.ts", worker: "src/worker.ts", report: "src/report/page.ts" },
});
// Three.js is larger than all the rest, so only those who open the space view load it.
await build({ ...options, entryPoints: { space: "src/space/view.ts" }, format: "esm" });
copyFileSync(join(here, "index.html"), join(site, "index.html"));
copyFileSync(join(here, "src/icon.svg"), join(site, "icon.svg"));

const { dependencies } = JSON.parse(readFileSync(join(here, "package.json")));
const licences = Object.entries(dependencies)
  .filter(([name]) => name !== "esbuild")
  .map(([name, version]) => {
    return `${name} ${version}\n\n${readFileSync(join(here, "node_modules", name, "LICENSE"))}`;
  });
writeFileSync(join(site, "licenses.txt"), licences.join("\n\n"));

function literal(bytes) {
  const octal = (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const lines = bytes.toString("latin1").match(/[^]{1,2000}/g) ?? [""];
  return lines.map((line) => `"${line.replace(/[^ -~]|["\\?]/g, octal)}"`).join("\n");
}

const rows = readdirSync(site)
  .sort()
  .map((name) => {
    const bytes = readFileSync(join(site, name));
    return `{"${name}", ${bytes.length},\n${literal(bytes)}},\n`;
  });
writeFileSync(
  join(folder, "assets.c"),
  `#include "report/assets.h"\nconst rks_asset rks_assets[] = {\n${rows.join("")}{0}};\n`,
);
