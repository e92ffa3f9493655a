/** How the model is turned and framed. The address holds it as seven numbers. */
import { Euler, MathUtils, Quaternion, Vector3 } from "three";
import type { Layout } from "./layouts/layout";
import type { Settings } from "./settings";

/** Degrees about the model's depth axis, its upright axis, the screen's x axis and the line of sight. */
export interface Pose {
  readonly spin: number;
  readonly yaw: number;
  readonly pitch: number;
  readonly roll: number;
  readonly zoom: number;
  /** The model's shift, in its radii. */
  readonly x: number;
  readonly y: number;
}

const FRONT: Pose = { spin: 0, yaw: 0, pitch: 0, roll: 0, zoom: 1, x: 0, y: 0 };
const KEYS = Object.keys(FRONT) as (keyof Pose)[];

export const AXIS_VIEWS: Readonly<Record<string, Partial<Pose>>> = {
  Front: {},
  Back: { yaw: 180 },
  Left: { yaw: 90 },
  Right: { yaw: -90 },
  Top: { pitch: 90 },
  Bottom: { pitch: -90 },
};

export function poseOf(settings: Settings, shape: Layout["shape"], relief: boolean): Pose {
  const oblique =
    shape !== "flat" ? { yaw: -32, pitch: 22 } : relief ? { spin: -14, pitch: -44 } : {};
  const usual = { ...FRONT, ...(settings.text("camera") ? {} : oblique) };
  const values = settings.numbers(
    "camera",
    KEYS.map((key) => usual[key]),
  );
  const pose = { ...FRONT, ...Object.fromEntries(KEYS.map((key, i) => [key, values[i]])) };
  return { ...pose, zoom: limitedZoom(pose.zoom) };
}

export function limitedZoom(zoom: number): number {
  return MathUtils.clamp(zoom, 0.2, 200);
}

/** What `pose` leaves out is as seen from the front. */
export function setPose(settings: Settings, pose: Partial<Pose>): void {
  settings.putNumbers(
    "camera",
    KEYS.map((key) => pose[key] ?? FRONT[key]),
  );
}

export function rotationOf(pose: Pose): Quaternion {
  const [spin, yaw, pitch, roll] = [pose.spin, pose.yaw, pose.pitch, pose.roll].map(
    MathUtils.degToRad,
  );
  return new Quaternion()
    .setFromAxisAngle(new Vector3(0, 0, 1), roll)
    .multiply(new Quaternion().setFromEuler(new Euler(pitch, yaw, spin, "XYZ")));
}
