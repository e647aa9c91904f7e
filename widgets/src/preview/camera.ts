import type { Size } from "../shared/hooks";

/** `zoom` is 1 when the picture just fits; `x` and `y` are the point in the middle, from 0 to 1. */
export interface Camera {
  zoom: number;
  x: number;
  y: number;
}

export const WHOLE: Camera = { zoom: 1, x: 0.5, y: 0.5 };

const LARGEST_CELL = 96;

/** Where the picture lies on the stage: `cell` pixels for each element, from (left, top). */
export interface Placement {
  cell: number;
  left: number;
  top: number;
}

export function place(camera: Camera, picture: Size, stage: Size): Placement {
  const cell = camera.zoom * Math.min(stage.width / picture.width, stage.height / picture.height);
  return {
    cell,
    left: stage.width / 2 - camera.x * picture.width * cell,
    top: stage.height / 2 - camera.y * picture.height * cell,
  };
}

function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}

/** Moves the picture by some pixels, but never its edge into the stage. */
export function pan(camera: Camera, picture: Size, stage: Size, dx: number, dy: number): Camera {
  const { cell } = place(camera, picture, stage);
  const along = (centre: number, shift: number, length: number, room: number) => {
    const half = Math.min(0.5, room / 2 / length);
    return clamp(centre - shift / length, half, 1 - half);
  };
  return {
    zoom: camera.zoom,
    x: along(camera.x, dx, picture.width * cell, stage.width),
    y: along(camera.y, dy, picture.height * cell, stage.height),
  };
}

/** Magnifies by `factor`, keeping still the point that is (dx, dy) from the stage's middle. */
export function magnify(
  camera: Camera,
  picture: Size,
  stage: Size,
  factor: number,
  [dx, dy] = [0, 0],
): Camera {
  const most = LARGEST_CELL / place(WHOLE, picture, stage).cell;
  const zoom = clamp(camera.zoom * factor, 1, most);
  const shift = 1 - zoom / camera.zoom;
  return pan({ ...camera, zoom }, picture, stage, dx * shift, dy * shift);
}
