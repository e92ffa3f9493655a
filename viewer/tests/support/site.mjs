// Shows files without `rankscope view`: dropped on the page, or from a plain web server.
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { settled } from "./browser.mjs";
import { knownTrace, rankscope, SCRATCH } from "./product.mjs";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

/** The bytes of a known trace as a PV3D file. */
export function converted(trace, name, ...flags) {
  rankscope("convert", knownTrace(trace), "-o", `${name}.pv3dbin`, ...flags);
  return readFileSync(join(SCRATCH, `${name}.pv3dbin`));
}

export async function drop(page, bytes) {
  await page.evaluate((base64) => {
    const dataTransfer = new DataTransfer();
    const content = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    dataTransfer.items.add(new File([content], "my run.pv3dbin"));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }, bytes.toString("base64"));
  await settled(page);
}

/** Serves a folder. While the result's `down` is true, every connection is dropped. */
export async function host(folder, { ranges = true } = {}) {
  const site = { down: false };
  const server = createServer((request, response) => {
    if (site.down) return request.socket.destroy();
    const name = request.url.replace("/some/where/", "").replace(/\?.*/, "") || "index.html";
    if (!existsSync(join(folder, name))) return response.writeHead(404).end();
    const bytes = readFileSync(join(folder, name));
    const [, first, last] = (ranges && /(\d+)-(\d+)/.exec(request.headers.range)) || [];
    response.setHeader("Content-Type", TYPES[extname(name)] ?? "application/octet-stream");
    if (last)
      response.writeHead(206, { "Content-Range": `bytes ${first}-${last}/${bytes.length}` });
    response.end(last ? bytes.subarray(Number(first), Number(last) + 1) : bytes);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening).unref());
  return Object.assign(site, { url: `http://127.0.0.1:${server.address().port}/some/where/` });
}
