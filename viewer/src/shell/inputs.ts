/** What to open: the files of `manifest.json`, or ones that the user chose. */
import { messageOf } from "../core/format";
import { fromSeconds } from "../core/time";
import type { OpenFile } from "../app/view";
import { requestJson } from "../data/bytes";
import { absolute, type DataClient } from "../data/client";
import type { fileQueries, Place } from "../data/files";

/** How far the server is with converting. */
interface Progress {
  readonly stage: string;
  readonly fraction: number;
}

interface Manifest {
  schema: number;
  title: string;
  live: boolean;
  note?: string | null;
  compare?: string | null;
  progress?: Progress;
  files: {
    url: string | null;
    name: string;
    kind: OpenFile["kind"];
    size: number;
    offset_s: number;
    report: string | null;
    overlay: string | null;
    part?: string;
  }[];
}

export interface Inputs {
  readonly title: string;
  readonly live: boolean;
  readonly note: string | null;
  readonly comparisonUrl: string | null;
  /** Null unless the files are previews. */
  readonly progress: Progress | null;
  readonly files: readonly (Omit<OpenFile, "index" | "info"> & {
    readonly place: Place | null;
  })[];
}

export async function servedInputs(signal?: AbortSignal): Promise<Inputs> {
  if (location.protocol === "file:") {
    throw new Error(
      "Browsers do not let a page read files beside it. Serve this folder with a web server that supports byte ranges.",
    );
  }
  // With this query a server does not wait for its conversions. A site ignores it.
  const manifest = (await requestJson("manifest.json?early", signal)) as Manifest;
  if (manifest.schema !== 1)
    throw new Error("This folder was written by another version of rankscope. Export it again.");
  return {
    title: manifest.compare ? manifest.files.map(({ name }) => name).join(" → ") : manifest.title,
    live: manifest.live,
    note: manifest.note || null,
    comparisonUrl: manifest.compare ?? null,
    progress: manifest.progress ?? null,
    files: manifest.files.map((file, index) => ({
      name: manifest.compare ? `${index === 0 ? "Before" : "After"} (${file.name})` : file.name,
      kind: file.kind,
      offset: fromSeconds(file.offset_s),
      reportUrl: file.report,
      overlayUrl: file.overlay,
      part: file.part ?? null,
      place: file.url === null ? null : { url: absolute(file.url), size: file.size },
    })),
  };
}

export function localInputs(chosen: readonly File[]): Inputs {
  return {
    title: chosen.map((file) => file.name).join(", "),
    live: false,
    comparisonUrl: null,
    progress: null,
    note:
      chosen.length > 1
        ? "Each file starts at its own time 0. Open them with rankscope view to align them."
        : null,
    files: chosen.map((place) => ({
      name: place.name,
      kind: "trace",
      offset: 0n,
      reportUrl: null,
      overlayUrl: null,
      part: null,
      place,
    })),
  };
}

export function openInputs(inputs: Inputs, data: DataClient): Promise<OpenFile[]> {
  const { open } = data.queries<typeof fileQueries>("files");
  return Promise.all(
    inputs.files.map(async ({ place, ...file }, index) => {
      try {
        const info = place && (await open({ file: index, place, offset: file.offset }));
        const kind = info?.kind === "darshan" || info?.kind === "pmon" ? info.kind : file.kind;
        return { ...file, index, kind, info: info?.rows.count ? info : null };
      } catch (error) {
        throw new Error(`${file.name} cannot be opened. ${messageOf(error)}`, { cause: error });
      }
    }),
  );
}
