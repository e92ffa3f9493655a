/** The model in virtual reality (WebXR). Lengths are metres from where the head was at the start. */
import {
  BufferGeometry,
  Group,
  Line,
  LineBasicMaterial,
  MathUtils,
  Matrix4,
  type Object3D,
  Quaternion,
  Ray,
  Vector3,
} from "three";
import { h } from "../core/dom";
import { Player } from "../app/player";
import { Console } from "./console";
import type { Director } from "./director";
import { rotationOf } from "./pose";
import type { Shot } from "./shot";
import { Stage } from "./stage";

const MODEL = { at: new Vector3(0, 0, -1.3), radius: 0.55 };
const CONSOLE = { at: new Vector3(0, -0.45, -0.8), tilt: -0.5 };
const DEAD_ZONE = 0.15;
/** For a stick pushed all the way for a second. */
const [RADIANS, METRES] = [1.6, 0.8];
/** If the page has not drawn for this long, the headset has its frames, and must move the cursor. */
const PAGE_ASLEEP_MS = 100;
const [UP, RIGHT] = [new Vector3(0, 1, 0), new Vector3(1, 0, 0)];

export async function hasHeadset(): Promise<boolean> {
  return (await navigator.xr?.isSessionSupported("immersive-vr").catch(() => false)) ?? false;
}

export class Headset {
  /** When the page last drew a frame. */
  pageDrewAt = 0;
  private readonly stage = new Stage(h("canvas"));
  private readonly console: Console;
  private readonly player: Player;
  /** Follows the head, and carries the console. */
  private readonly neck = new Group();
  private readonly gripping = new Set<Object3D>();
  /** The model relative to the gripping hands, from when they last changed. */
  private held = new Matrix4();
  private lastFrame = 0;

  private constructor(
    private readonly director: Director,
    private readonly session: XRSession,
    private shot: Shot,
  ) {
    const { scene, holder, renderer } = this.stage;
    this.player = new Player(director.app.store);
    this.console = new Console(director, {
      play: () => this.player.toggle(),
      leave: () => this.end(),
    });
    this.console.mesh.position.copy(CONSOLE.at);
    this.console.mesh.rotation.x = CONSOLE.tilt;
    scene.add(this.neck.add(this.console.mesh));
    holder.position.copy(MODEL.at);
    holder.scale.setScalar(MODEL.radius);
    holder.quaternion.copy(rotationOf(shot.pose));
    for (const index of [0, 1]) this.addHand(renderer.xr.getController(index));
  }

  /** `onEnd` is called when the user leaves. */
  static async start(director: Director, shot: Shot, onEnd: () => void): Promise<Headset> {
    if (!navigator.xr) throw new Error("This browser has no WebXR.");
    const session = await navigator.xr.requestSession("immersive-vr");
    const headset = new Headset(director, session, shot);
    const { renderer } = headset.stage;
    renderer.xr.enabled = true;
    renderer.xr.setReferenceSpaceType("local");
    await renderer.xr.setSession(session);
    renderer.setAnimationLoop((now, frame) => headset.draw(now, frame));
    session.addEventListener("end", () => {
      renderer.setAnimationLoop(null);
      headset.stage.dispose();
      onEnd();
    });
    return headset;
  }

  end(): void {
    void this.session.end();
  }

  private addHand(hand: ReturnType<Stage["renderer"]["xr"]["getController"]>): void {
    const beam = new BufferGeometry().setFromPoints([new Vector3(), new Vector3(0, 0, -2)]);
    this.stage.scene.add(
      hand.add(new Line(beam, new LineBasicMaterial({ color: this.shot.colours.accent }))),
    );
    const grip = (on: boolean) => (): void => {
      if (on) this.gripping.add(hand);
      else this.gripping.delete(hand);
      this.holdAnew();
    };
    hand.addEventListener("squeezestart", grip(true));
    hand.addEventListener("squeezeend", grip(false));
    hand.addEventListener("disconnected", grip(false));
    hand.addEventListener("select", () => {
      const ray = new Ray(hand.position, new Vector3(0, 0, -1).applyQuaternion(hand.quaternion));
      if (!this.console.press(ray))
        this.director.select(this.stage.models[0]?.pick(ray, this.shot) ?? -1, false);
    });
  }

  /** One hand's pose; of two, their middle, heading and distance. */
  private handle(): Matrix4 {
    const [first, second] = this.gripping;
    if (!second) return first ? first.matrix.clone() : new Matrix4();
    const between = second.position.clone().sub(first.position);
    return new Matrix4().compose(
      first.position.clone().lerp(second.position, 0.5),
      new Quaternion().setFromAxisAngle(UP, Math.atan2(-between.z, between.x)),
      new Vector3().setScalar(Math.max(0.01, between.length())),
    );
  }

  private holdAnew(): void {
    this.stage.holder.updateMatrix();
    this.held = this.handle().invert().multiply(this.stage.holder.matrix);
  }

  /** The right stick turns the model, and the left one shifts it. */
  private steer(seconds: number): void {
    const { holder } = this.stage;
    for (const { gamepad, handedness } of this.session.inputSources) {
      const [x, y] = [2, 3]
        .map((axis) => gamepad?.axes[axis] ?? 0)
        .map((push) => (Math.abs(push) > DEAD_ZONE ? push * seconds : 0));
      if (handedness === "left")
        holder.position.add(
          new Vector3(x, 0, y).multiplyScalar(METRES).applyQuaternion(this.neck.quaternion),
        );
      else
        holder
          .rotateOnWorldAxis(UP, x * RADIANS)
          .rotateOnWorldAxis(RIGHT.clone().applyQuaternion(this.neck.quaternion), y * RADIANS);
    }
  }

  /** The console trails the head's turn, so that the user can look across it. */
  private follow({ position, orientation }: XRRigidTransform, seconds: number): void {
    const gaze = new Vector3(0, 0, -1).applyQuaternion(orientation);
    this.neck.position.copy(position);
    this.neck.quaternion.slerp(
      new Quaternion().setFromAxisAngle(UP, Math.atan2(-gaze.x, -gaze.z)),
      4 * seconds,
    );
  }

  private draw(now: number, frame: XRFrame | undefined): void {
    const { director, stage } = this;
    const { renderer, holder } = stage;
    const seconds = MathUtils.clamp((now - this.lastFrame) / 1000, 0, 0.1);
    this.lastFrame = now;
    this.player.advance(
      now,
      director.stalled || performance.now() - this.pageDrewAt < PAGE_ASLEEP_MS,
    );
    this.shot = director.shoot() ?? this.shot;
    stage.load(this.shot);
    stage.showOnly(0);
    this.console.draw(this.shot);

    const space = renderer.xr.getReferenceSpace();
    const head = space && frame?.getViewerPose(space);
    if (head) this.follow(head.transform, seconds);
    if (this.gripping.size === 0) this.steer(seconds);
    else
      this.handle().multiply(this.held).decompose(holder.position, holder.quaternion, holder.scale);
    renderer.render(stage.scene, stage.camera);
  }
}
