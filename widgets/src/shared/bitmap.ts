import { bytesOf } from "./connection";

/** RGBA pixels from Python. */
export interface Bitmap {
  width: number;
  height: number;
  pixels: DataView;
}

/** Resizes a canvas to a bitmap and fills it. */
export function paint(canvas: HTMLCanvasElement, bitmap: Bitmap): HTMLCanvasElement {
  canvas.width = bitmap.width;
  canvas.height = bitmap.height;
  const pixels = new Uint8ClampedArray(bytesOf(bitmap.pixels));
  canvas.getContext("2d")?.putImageData(new ImageData(pixels, bitmap.width), 0, 0);
  return canvas;
}
