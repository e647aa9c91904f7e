import assert from "node:assert/strict";
import { test } from "node:test";
import { formatInFull, formatToFit, levelOf, read } from "./values";

const floats = (...values: number[]) => new DataView(new Float32Array(values).buffer);
const float32 = { dtype: "float32" };

test("a float32 is written with just the digits that identify it", () => {
  const texts = ["123456.7", "0.1", "16777216", "1.0000001", "-2.5e-7", "NaN", "-Infinity"];
  for (const text of texts) {
    assert.equal(formatInFull(float32, read(float32, floats(Number(text)), 0)), text);
  }
});

test("a cell keeps the digits that fit, and pads none with zeros", () => {
  const cases: [number, string][] = [
    [123456.7, "123456.7"],
    [-123456.7, "-123457"],
    [1234567.9, "1234568"],
    [123456789, "1.235e8"],
    [0.123456, "0.1235"],
    [-0.00001234, "-1.23e-5"],
    [Number.NEGATIVE_INFINITY, "-inf"],
  ];
  for (const [value, text] of cases) assert.equal(formatToFit(Math.fround(value), 8), text);
});

test("a complex64 has both its parts", () => {
  const complex64 = { dtype: "complex64" };
  const value = read(complex64, floats(0, 0, 3, -4), 8);
  assert.equal(formatInFull(complex64, value), "3-4j");
  assert.equal(levelOf(value), 5);
  assert.ok(formatToFit({ real: -1.2345e-12, imaginary: -98765432.1 }, 16).length <= 16);
});

test("halves and 64-bit integers are read exactly", () => {
  const halves = new DataView(new Uint16Array([0x3c00, 0xc100, 0x0001, 0x7c00]).buffer);
  const values = [0, 2, 4, 6].map((at) => read({ dtype: "float16" }, halves, at));
  assert.deepEqual(values, [1, -2.5, 2 ** -24, Number.POSITIVE_INFINITY]);
  const large = read(
    { dtype: "int64" },
    new DataView(new BigInt64Array([2n ** 62n + 1n]).buffer),
    0,
  );
  assert.equal(formatInFull({ dtype: "int64" }, large), "4611686018427387905");
});

test("an integer that fits is written whole", () => {
  for (let value = -32768; value < 32768; value++) assert.equal(formatToFit(value, 6), `${value}`);
});
