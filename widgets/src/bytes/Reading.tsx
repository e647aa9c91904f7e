// The line under the Bytes view: the arithmetic for one element, or else a key.

import { Swatch } from "../shared/controls";
import { formatValue } from "../shared/format";
import { Figure, formatAddress } from "../shared/instrument";
import { CACHE_LINE, cellOf, locator, type Spot } from "./layout";
import type { Frame, ShownTensor } from "./messages";
import { formatInFull, quantizationAt, read } from "./values";

const signed = (value: number) => (value < 0 ? `(−${-value})` : String(value));
const brackets = (index: number[]) => `[${index.join(", ")}]`;

function valueAt(tensor: ShownTensor, frame: Frame, { index, offset, size }: Spot) {
  const cell = index && cellOf(frame, index);
  if (cell && frame.cells) {
    return read(tensor, frame.cells, (cell[0] * frame.columns + cell[1]) * size);
  }
  const at = offset - Math.max(0, frame.start);
  if (!frame.buffer || at < 0 || at + size > frame.buffer.byteLength) return null;
  return index ? read(tensor, frame.buffer, at) : frame.buffer.getUint8(at);
}

function describeValue(tensor: ShownTensor, frame: Frame, spot: Spot): string {
  const value = valueAt(tensor, frame, spot);
  if (value === null) return "";
  const raw = ` = ${formatInFull(tensor, value)}`;
  const affine = spot.index && quantizationAt(tensor, spot.index);
  if (!affine) return raw;
  const { scale, zeroPoint } = affine;
  const real = formatValue(scale * (Number(value) - zeroPoint), 6);
  return `${raw} → ${formatValue(scale, 6)}·(${value} − ${signed(zeroPoint)}) = ${real}`;
}

function describeRole({ parent }: ShownTensor, { role, inParent, child }: Spot): string {
  const inside = parent && inParent ? `${parent.name}${brackets(inParent)}` : "";
  const notes = {
    element: [inside],
    invalid: ["outside the valid region", inside],
    padding: ["padding"],
    parent: [`not in this tensor: ${inside}`],
    other: ["not in this tensor"],
  }[role];
  return [...notes, child && `in ${child.name}`].filter(Boolean).join(", ");
}

export function SpotReading({
  tensor,
  frame,
  spot,
}: {
  tensor: ShownTensor;
  frame: Frame;
  spot: Spot;
}) {
  const terms = spot.index?.map(
    (at, axis) => ` + ${signed(at)}·${signed(tensor.strides[axis] ?? 0)}`,
  );
  const address = tensor.address === null ? null : tensor.address + spot.offset;
  return (
    <>
      <b>
        {spot.index ? brackets(spot.index) : `byte ${spot.offset}`}
        {describeValue(tensor, frame, spot)}
      </b>
      {terms && (
        <span>
          <span className="al-muted">offset</span> {tensor.first}
          {terms.join("")} = <b>{spot.offset}</b>
        </span>
      )}
      {address !== null && <span className="al-mono">{formatAddress(address)}</span>}
      <span className="al-muted">{describeRole(tensor, spot)}</span>
      {address !== null && (
        <span className="al-muted al-roomy">byte {address % CACHE_LINE} of its cache line</span>
      )}
    </>
  );
}

export function Key({ tensor }: { tensor: ShownTensor }) {
  const { parent, shape, quantization } = tensor;
  const isPadded = ({ padded, shape }: NonNullable<ShownTensor["parent"]>) =>
    padded.some(([start, stop], axis) => stop - start !== shape[axis]);
  const partlyValid = tensor.valid.some(([start, stop], axis) => stop - start !== shape[axis]);
  const corner = parent && locator(parent)(tensor.first);
  return (
    <>
      <Figure label="strides">{tensor.strides.join(", ") || "none"}</Figure>
      <Figure label="offset">{tensor.first}</Figure>
      {quantization?.axis === null && (
        <>
          <Figure label="scale">{Number(quantization.scale[0]?.toPrecision(6))}</Figure>
          <Figure label="zero point">{quantization.zero_point[0]}</Figure>
        </>
      )}
      {(isPadded(tensor) || (parent && isPadded(parent))) && (
        <span className="al-key">
          <i className="al-key-hatched" /> padding
        </span>
      )}
      {partlyValid && (
        <span className="al-key">
          <i className="al-key-hatched" style={{ color: tensor.colour }} /> outside the valid region{" "}
          [{tensor.valid.map((bounds) => bounds.join(":")).join(", ")}]
        </span>
      )}
      {parent && corner && parent.name !== tensor.name && (
        <span className="al-key">
          <i className="al-key-parent" /> in {parent.name} from {brackets(corner)}
        </span>
      )}
      {tensor.children.slice(0, 4).map((child, number) => (
        <span className="al-key" key={`${child.name}${String(number)}`}>
          <Swatch colour={child.colour} /> {child.name}
        </span>
      ))}
      <span className="al-key al-roomy">
        <i className="al-key-bracket" /> {CACHE_LINE}-byte cache line
      </span>
    </>
  );
}
