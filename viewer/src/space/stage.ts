/** Draws a shot on a WebGL canvas: one pane for each of its pictures, all with one camera. */
import {
  Color,
  ColorManagement,
  Group,
  LinearSRGBColorSpace,
  MathUtils,
  PerspectiveCamera,
  Ray,
  Scene,
  Vector3,
  WebGLRenderer,
} from "three";
import { Model } from "./model";
import { rotationOf } from "./pose";
import type { Shot } from "./shot";

const FIELD_OF_VIEW = 22;
/** Pixels that the model leaves free at each side, and above and below for the captions. */
const MARGIN = { x: 28, y: 66 };
/** A few cells should not fill the screen. */
const LARGEST_CELL = 150;

// Colours go to the screen as the legend has them.
ColorManagement.enabled = false;

export class Stage {
  readonly renderer: WebGLRenderer;
  readonly scene = new Scene();
  /** Holds the models, and takes the pose. */
  readonly holder = new Group();
  readonly camera = new PerspectiveCamera(FIELD_OF_VIEW);
  models: Model[] = [];
  /** Of one pane, in CSS pixels. */
  width = 1;
  height = 1;
  private sized = "";
  private drawn: unknown[] = [];

  constructor(readonly canvas: HTMLCanvasElement) {
    try {
      this.renderer = new WebGLRenderer({ canvas, antialias: true });
    } catch (error) {
      throw new Error("The space view needs WebGL 2, which this browser does not offer.", {
        cause: error,
      });
    }
    this.renderer.outputColorSpace = LinearSRGBColorSpace;
    this.scene.add(this.holder);
    canvas.addEventListener("webglcontextrestored", () => this.invalidate());
  }

  invalidate(): void {
    this.drawn = [];
  }

  /** Brings the models up to date without drawing them. */
  load(shot: Shot): void {
    const { layout, look, frame } = shot;
    const fits = (model: Model): boolean => model.layout === layout && model.relief === look.relief;
    if (this.models.length !== frame.pictures.length || !this.models.every(fits)) {
      for (const model of this.models) model.dispose();
      this.models = frame.pictures.map(() => new Model(layout, look.relief));
      this.holder.add(...this.models.map((model) => model.mesh));
    }
    this.models.forEach((model, pane) => model.show(shot, pane));
    this.renderer.setClearColor(new Color(look.background));
  }

  /** `density` is the canvas's pixels for each CSS pixel. The same shot again costs nothing. */
  draw(shot: Shot, width: number, height: number, density: number): void {
    const { renderer } = this;
    const size = [width, height, density].join();
    const { frame, layout, colours, pose, look, selected, hovered } = shot;
    const inputs = [size, frame, layout, colours, JSON.stringify([pose, look, selected, hovered])];
    if (inputs.every((input, i) => input === this.drawn[i])) return;
    this.drawn = inputs;
    if (size !== this.sized) renderer.setDrawingBufferSize(width, height, density);
    this.sized = size;
    this.load(shot);
    [this.width, this.height] = [width / this.models.length, height];
    this.aim(shot);
    renderer.setScissorTest(false);
    renderer.clear();
    renderer.setScissorTest(true);
    this.models.forEach((_, pane) => {
      this.showOnly(pane);
      renderer.setViewport(pane * this.width, 0, this.width, height);
      renderer.setScissor(pane * this.width, 0, this.width, height);
      renderer.render(this.scene, this.camera);
    });
    renderer.setScissorTest(false);
  }

  showOnly(pane: number): void {
    this.models.forEach((model, i) => (model.mesh.visible = i === pane));
  }

  /** Where in its pane a point of the layout appears. */
  project(point: Vector3): [number, number] {
    const { x, y } = point
      .clone()
      .applyMatrix4(this.models[0].mesh.matrixWorld)
      .project(this.camera);
    return [((1 + x) * this.width) / 2, ((1 - y) * this.height) / 2];
  }

  /** The model's radii for each pixel, at its middle. */
  get radiiPerPixel(): number {
    return (
      (2 * this.camera.position.z * Math.tan(MathUtils.degToRad(FIELD_OF_VIEW / 2))) /
      this.camera.zoom /
      this.height
    );
  }

  get cellPixels(): number {
    return Math.abs(this.models[0].mesh.scale.x) / this.radiiPerPixel;
  }

  /** The cell at a point of the canvas, or -1. */
  pick(shot: Shot, x: number, y: number): number {
    const target = new Vector3(
      (2 * (x % this.width)) / this.width - 1,
      1 - (2 * y) / this.height,
      0,
    );
    const { position } = this.camera;
    const ray = new Ray(position, target.unproject(this.camera).sub(position).normalize());
    return this.models[Math.floor(x / this.width)]?.pick(ray, shot) ?? -1;
  }

  /** Whether other cells lie between the viewer and this one. */
  hides(shot: Shot, cell: number): boolean {
    if (shot.layout.shape === "flat") return false;
    const front = this.pick(shot, ...this.project(this.models[0].topOf(cell)));
    return front >= 0 && front !== cell;
  }

  dispose(): void {
    for (const model of this.models) model.dispose();
    this.renderer.dispose();
    this.renderer.forceContextLoss();
  }

  /** Steps back until the turned model fits between the captions. */
  private aim({ pose, layout }: Shot): void {
    const { camera, holder, width, height } = this;
    const { bounds, mesh } = this.models[0];
    const scale = Math.abs(mesh.scale.x);
    const perPixel = Math.tan(MathUtils.degToRad(FIELD_OF_VIEW / 2)) / (height / 2);
    const across = perPixel * Math.max(width / 2 - MARGIN.x, width / 4);
    const up = perPixel * Math.max(height / 2 - MARGIN.y, height / 4);
    const rotation = rotationOf(pose);
    const half = bounds.getSize(new Vector3()).multiplyScalar(scale / 2);
    let distance = scale / perPixel / LARGEST_CELL;
    if (layout.shape === "sphere") distance = half.x * Math.hypot(1, 1 / Math.min(across, up));
    for (let corner = 0; corner < 8 && layout.shape !== "sphere"; corner++) {
      const signs = new Vector3(corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1);
      const { x, y, z } = signs.multiply(half).applyQuaternion(rotation);
      distance = Math.max(distance, z + Math.max(Math.abs(x) / across, Math.abs(y) / up));
    }
    holder.quaternion.copy(rotation);
    holder.position.set(pose.x, pose.y, 0);
    holder.scale.setScalar(1);
    camera.position.set(0, 0, distance);
    camera.quaternion.identity();
    Object.assign(camera, { fov: FIELD_OF_VIEW, aspect: width / height, zoom: pose.zoom });
    [camera.near, camera.far] = [Math.max(0.05, distance - 1.1), distance + 1.1];
    camera.updateProjectionMatrix();
  }
}
