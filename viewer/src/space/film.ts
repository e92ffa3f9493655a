/** Draws shots off screen, into a picture or a video. No step looks at the wall clock. */
import {
  BufferTarget,
  CanvasSource,
  getFirstEncodableVideoCodec,
  Mp4OutputFormat,
  Output,
  type VideoCodec,
  WebMOutputFormat,
} from "mediabunny";
import { h } from "../core/dom";
import { length, type Span, type Time } from "../core/time";
import { drawCaptions } from "./captions";
import type { Director } from "./director";
import type { Shot } from "./shot";
import { Stage } from "./stage";

export const FRAME_RATE = 30;
const BITS_PER_SECOND = 8e6;
/** A film is laid out this high at any resolution, so that its captions keep their proportion. */
const LAYOUT_HEIGHT = 540;

export const FORMATS = {
  mp4: { label: "MP4, for slides", codecs: ["avc"] as VideoCodec[], Container: Mp4OutputFormat },
  webm: { label: "WebM", codecs: ["vp9", "vp8"] as VideoCodec[], Container: WebMOutputFormat },
};

export type Format = keyof typeof FORMATS;

export interface Take {
  readonly span: Span;
  readonly frames: number;
  /** In pixels; the width is 16/9 of it. */
  readonly height: number;
  readonly format: Format;
}

class Easel {
  readonly canvas = h("canvas");
  private readonly stage = new Stage(h("canvas"));

  constructor(
    private readonly width: number,
    private readonly height: number,
    private readonly density: number,
  ) {
    [this.canvas.width, this.canvas.height] = [width, height].map((side) =>
      Math.round(side * density),
    );
  }

  draw(shot: Shot): void {
    const { stage, width, height, density } = this;
    const ink = this.canvas.getContext("2d", { alpha: false });
    if (!ink) throw new Error("This browser cannot draw on a canvas.");
    stage.draw(shot, width, height, density);
    ink.setTransform(density, 0, 0, density, 0, 0);
    ink.drawImage(stage.canvas, 0, 0, width, height);
    drawCaptions(ink, stage, shot);
  }

  dispose(): void {
    this.stage.dispose();
  }
}

/** A PNG at twice the size given. */
export function still(shot: Shot, width: number, height: number): Promise<Blob | null> {
  const easel = new Easel(width, height, 2);
  easel.draw(shot);
  easel.dispose();
  return new Promise((done) => easel.canvas.toBlob(done));
}

export function codecFor(format: Format, height: number): Promise<VideoCodec | null> {
  return getFirstEncodableVideoCodec(FORMATS[format].codecs, {
    width: (height * 16) / 9,
    height,
    bitrate: BITS_PER_SECOND,
  });
}

/** Frame i shows the time i / `frames` through the span, and is waited for however long it takes. */
export async function film(
  director: Director,
  shot: Shot,
  { span, frames, height, format }: Take,
  onProgress: (part: number) => void,
  signal: AbortSignal,
): Promise<Blob> {
  const codec = await codecFor(format, height);
  if (!codec) throw new Error("This browser cannot encode that format at that size.");
  const easel = new Easel((LAYOUT_HEIGHT * 16) / 9, LAYOUT_HEIGHT, height / LAYOUT_HEIGHT);
  const output = new Output({
    format: new FORMATS[format].Container(),
    target: new BufferTarget(),
  });
  try {
    const video = new CanvasSource(easel.canvas, { codec, bitrate: BITS_PER_SECOND });
    output.addVideoTrack(video, { frameRate: FRAME_RATE });
    await output.start();
    const timeOf = (index: number): Time =>
      span.begin + (length(span) * BigInt(index)) / BigInt(frames);
    for (let index = 0, written = 0; index < frames; written++) {
      const request = {
        ...shot.frame.request,
        time: timeOf(index),
        soon: timeOf(index + 2),
        thorough: true,
      };
      const frame = await director.ask.frame(request, signal);
      easel.draw({ ...shot, frame });
      await video.add(written / FRAME_RATE, 1 / FRAME_RATE);
      const landing = director.landingAfter(frame) ?? span.begin;
      index = Math.max(index + 1, Number(((landing - span.begin) * BigInt(frames)) / length(span)));
      onProgress(index / frames);
    }
    await output.finalize();
    return new Blob([output.target.buffer ?? ""], { type: output.format.mimeType });
  } catch (error) {
    await output.cancel();
    throw error;
  } finally {
    easel.dispose();
  }
}
