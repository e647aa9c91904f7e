// Reads elements from their little-endian bytes, and writes them out.
import { formatValue } from "../shared/format";
import type { Notation, TensorLayout } from "./layout";

type Value = number | bigint;

function readHalf(view: DataView, at: number): number {
  const bits = view.getUint16(at, true);
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24);
}

const READERS: Record<string, (view: DataView, at: number) => Value> = {
  bool: (view, at) => view.getUint8(at),
  uint8: (view, at) => view.getUint8(at),
  int8: (view, at) => view.getInt8(at),
  uint16: (view, at) => view.getUint16(at, true),
  int16: (view, at) => view.getInt16(at, true),
  uint32: (view, at) => view.getUint32(at, true),
  int32: (view, at) => view.getInt32(at, true),
  uint64: (view, at) => view.getBigUint64(at, true),
  int64: (view, at) => view.getBigInt64(at, true),
  float16: readHalf,
  float32: (view, at) => view.getFloat32(at, true),
};

export function read(tensor: TensorLayout, view: DataView, at: number): Value {
  return READERS[tensor.dtype]?.(view, at) ?? Number.NaN;
}

/** The scale and zero point of an element, if it is quantised. */
export function quantizationAt({ quantization }: TensorLayout, index: number[]) {
  if (!quantization) return null;
  const channel = quantization.axis === null ? 0 : (index[quantization.axis] ?? 0);
  const [scale, zeroPoint] = [quantization.scale[channel], quantization.zero_point[channel]];
  return scale === undefined || zeroPoint === undefined ? null : { scale, zeroPoint };
}

export function hexByte(byte: number): string {
  return byte.toString(16).padStart(2, "0");
}

export function hexElement(view: DataView, at: number, size: number): string {
  return Array.from({ length: size }, (_, byte) => hexByte(view.getUint8(at + byte)))
    .reverse()
    .join("");
}

export function formatInFull(tensor: TensorLayout, value: Value): string {
  if (typeof value === "bigint") return String(value);
  return formatValue(value, tensor.dtype === "float16" ? 4 : 7);
}

/** How many characters a cell has room for. */
export function cellCharacters(tensor: TensorLayout, notation: Notation): number {
  if (notation === "hex") return Math.max(3, 2 * tensor.itemsize);
  if (notation === "real" || tensor.itemsize > 2 || tensor.dtype === "float16") return 8;
  return (tensor.itemsize === 1 ? 3 : 5) + (tensor.dtype.startsWith("int") ? 1 : 0);
}

export function formatToFit(value: Value, characters: number): string {
  const text = typeof value === "bigint" ? String(value) : formatValue(value);
  if (text.length <= characters) return text;
  const number = Number(value);
  if (!Number.isFinite(number)) return text.replace("Infinity", "inf");
  return number.toExponential(1).replace("e+", "e");
}
