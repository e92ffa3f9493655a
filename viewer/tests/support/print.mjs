// Prints a page, and reads the PDF with Poppler's tools.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { PNG } from "pngjs";
import { SCRATCH } from "./product.mjs";

/** The text of each page, and the shares of the first that are white, nearly black and orange. */
export async function printedPages(page) {
  const path = join(SCRATCH, "printed.pdf");
  await page.pdf({ path, format: "A4" });
  const text = execFileSync("pdftotext", ["-raw", path, "-"]).toString();
  const { data } = PNG.sync.read(
    execFileSync("pdftoppm", ["-png", "-singlefile", "-r", "72", path]),
  );
  const greens = data.filter((_, at) => at % 4 === 1);
  const share = (passes) => greens.filter(passes).length / greens.length;
  return {
    pages: text.normalize("NFKC").split("\f").slice(0, -1),
    ink: {
      white: share((green) => green > 240),
      black: share((green) => green < 90),
      orange:
        greens.filter((green, i) => data[4 * i] > 200 && green < 180 && data[4 * i + 2] < 90)
          .length / greens.length,
    },
  };
}
