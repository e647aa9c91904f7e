// Reads elements from their little-endian bytes, and writes them out.

import { formatValue } from "../shared/format";
import type { Notation } from "./layout";
import type { ShownTensor } from "./messages";

interface Complex {
  real: number;
  imaginary: number;
}

type Value = number | bigint | Complex;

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
  complex64: (view, at) => ({
    real: view.getFloat32(at, true),
    imaginary: view.getFloat32(at + 4, true),
  }),
};

export function read({ dtype }: Pick<ShownTensor, "dtype">, view: DataView, at: number): Value {
  const reader = READERS[dtype];
  if (!reader) throw new Error(`The Bytes view cannot read ${dtype}.`);
  return reader(view, at);
}

/** What shades a cell. A complex number's is its magnitude. */
export function levelOf(value: Value): number {
  return typeof value === "object" ? Math.hypot(value.real, value.imaginary) : Number(value);
}

/** The scale and zero point of an element, if it is quantised. */
export function quantizationAt({ quantization }: ShownTensor, index: number[]) {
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

function formatComplex({ real, imaginary }: Complex, format: (part: number) => string): string {
  return `${format(real)}${imaginary < 0 ? "-" : "+"}${format(Math.abs(imaginary))}j`;
}

/** The fewest digits that tell a float32 from its neighbours. */
function digitsOf(value: number): number {
  let digits = 1;
  while (digits < 9 && Math.fround(Number(value.toPrecision(digits))) !== Math.fround(value))
    digits++;
  return digits;
}

export function formatInFull(tensor: Pick<ShownTensor, "dtype">, value: Value): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "object") return formatComplex(value, (part) => formatInFull(tensor, part));
  return formatValue(value, tensor.dtype === "float16" ? 5 : digitsOf(value));
}

/** How many characters a cell has room for. */
export function cellCharacters(tensor: ShownTensor, notation: Notation): number {
  if (notation === "hex") return Math.max(3, 2 * tensor.itemsize);
  if (tensor.dtype === "complex64") return 16;
  if (notation === "real" || tensor.itemsize > 2 || tensor.dtype === "float16") return 8;
  return (tensor.itemsize === 1 ? 3 : 5) + (tensor.dtype.startsWith("int") ? 1 : 0);
}

/** As many digits as fit. It never puts a zero in the place of another digit. */
export function formatToFit(value: Value, characters: number): string {
  if (typeof value === "object") {
    return formatComplex(value, (part) => formatToFit(part, (characters - 2) >> 1));
  }
  const number = Number(value);
  if (!Number.isFinite(number)) return String(number).replace("Infinity", "inf");
  if (typeof value === "bigint" && String(value).length <= characters) return String(value);
  if (Number.isSafeInteger(number) && String(number).length <= characters) return String(number);
  // Below 100, four digits are plenty, and a grid of them is easier to read.
  for (
    let digits = Math.abs(number) < 100 ? 4 : Math.max(2, digitsOf(number));
    digits > 1;
    digits--
  ) {
    const text = formatValue(number, digits);
    if (text.length <= characters) return text;
  }
  const forms = [3, 2, 1, 0].map((digits) => number.toExponential(digits).replace("e+", "e"));
  return forms.find((text) => text.length <= characters) ?? number.toExponential(0);
}
