// The arithmetic between a tensor's indices and its bytes.
import type { Frame, Placed, ShownTensor } from "./messages";

export type Bounds = [start: number, stop: number];

/** What is visible: `index` is the grid's top left cell, and `start` the first byte below it. */
export type Window = Omit<Frame, "cells" | "buffer">;

export type Notation = Frame["notation"];

export const CACHE_LINE = 64;

export function offsetOf({ first, strides }: Placed, index: number[]): number {
  return index.reduce((sum, position, axis) => sum + position * (strides[axis] ?? 0), first);
}

export function within(bounds: Bounds[], index: number[]): boolean {
  return bounds.every(([start, stop], axis) => {
    const position = index[axis] ?? 0;
    return start <= position && position < stop;
  });
}

export function isElement({ shape }: Placed, index: number[]): boolean {
  return index.every((position, axis) => position >= 0 && position < (shape[axis] ?? 0));
}

/** A function that finds the index, perhaps in the padding, of the element that holds a byte. */
export function locator(placed: Placed): (byte: number) => number[] | null {
  const axes = placed.padded
    .map(([start, stop], axis) => ({ axis, start, stop, stride: placed.strides[axis] ?? 0 }))
    .sort((a, b) => Math.abs(b.stride) - Math.abs(a.stride));
  const corner = placed.padded.map(([start, stop], axis) =>
    (placed.strides[axis] ?? 0) < 0 ? stop - 1 : start,
  );
  const lowest = offsetOf(placed, corner);
  return (byte) => {
    let rest = byte - lowest;
    if (rest < 0) return null;
    const index = [...corner];
    for (const { axis, start, stop, stride } of axes) {
      if (stride === 0) continue;
      const count = Math.min(Math.floor(rest / Math.abs(stride)), stop - start - 1);
      index[axis] = stride < 0 ? stop - 1 - count : start + count;
      rest -= count * Math.abs(stride);
    }
    return rest < placed.itemsize ? index : null;
  };
}

export type Role = "element" | "invalid" | "padding" | "parent" | "other";

/** An element, a cell of padding, or a byte that is not the tensor's. */
export interface Spot {
  role: Role;
  offset: number;
  size: number;
  /** In the tensor's own indices, if the grid has a cell for it. */
  index: number[] | null;
  inParent: number[] | null;
  child: Placed | null;
}

export class Surveyor {
  private readonly inGrid;
  private readonly inParent;
  private readonly inChildren;

  constructor(readonly tensor: ShownTensor) {
    this.inGrid = locator({ ...tensor, padded: tensor.extent });
    this.inParent = tensor.parent && locator(tensor.parent);
    this.inChildren = tensor.children.map((child) => ({ child, find: locator(child) }));
  }

  atIndex(index: number[]): Spot {
    return this.spot(offsetOf(this.tensor, index), this.tensor.itemsize, index);
  }

  atByte(byte: number): Spot {
    const index = this.inGrid(byte);
    return index ? this.atIndex(index) : this.spot(byte, 1, null);
  }

  private spot(offset: number, size: number, index: number[] | null): Spot {
    const { tensor } = this;
    const inParent = this.inParent?.(offset) ?? null;
    const child = this.inChildren.find(({ find }) => find(offset))?.child ?? null;
    let role: Role = index || inParent ? "padding" : "other";
    if (index && isElement(tensor, index))
      role = within(tensor.valid, index) ? "element" : "invalid";
    else if (tensor.parent && inParent && isElement(tensor.parent, inParent)) role = "parent";
    return { role, offset, size, index, inParent, child };
  }
}

export function cellIndex(window: Window, row: number, column: number): number[] {
  return window.index.map((position, axis) => {
    if (axis === window.row_axis) return position + row;
    return axis === window.column_axis ? position + column : position;
  });
}

/** How far `index` is from the window's corner along one of the grid's axes. */
export function distance(window: Window, index: number[], axis: number | null): number {
  return axis === null ? 0 : (index[axis] ?? 0) - (window.index[axis] ?? 0);
}

/** The row and column of an index, if it is visible. */
export function cellOf(window: Window, index: number[]): [number, number] | null {
  const row = distance(window, index, window.row_axis);
  const column = distance(window, index, window.column_axis);
  const inPlane = cellIndex(window, row, column).every((value, axis) => value === index[axis]);
  const inView = row >= 0 && row < window.rows && column >= 0 && column < window.columns;
  return inPlane && inView ? [row, column] : null;
}

export function along(bounds: Bounds[], axis: number | null): Bounds {
  return bounds[axis ?? -1] ?? [0, 1];
}
