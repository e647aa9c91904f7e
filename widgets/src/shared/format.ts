/** Three significant digits, without an exponent. */
function rounded(value: number): string {
  return value >= 100 ? value.toFixed(0) : String(Number(value.toPrecision(3)));
}

export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  if (bytes < 999.5e3) return `${rounded(bytes / 1e3)} kB`;
  if (bytes < 999.5e6) return `${rounded(bytes / 1e6)} MB`;
  return `${rounded(bytes / 1e9)} GB`;
}

export function formatSeconds(seconds: number): string {
  if (seconds < 999.5e-6) return `${rounded(seconds * 1e6)} µs`;
  if (seconds < 999.5e-3) return `${rounded(seconds * 1e3)} ms`;
  return `${rounded(seconds)} s`;
}

/** An element's value, to `digits` significant digits, or all those before the point. */
export function formatValue(value: number, digits = 4): string {
  if (Math.abs(value) >= 1e15 && Number.isFinite(value)) return value.toExponential(digits - 1);
  if (Number.isInteger(value) || Math.abs(value) >= 10 ** digits) return String(Math.round(value));
  return String(Number(value.toPrecision(digits)));
}

/** A converter joins the names of all that it fused with semicolons. The first is the layer's own. */
export const headOf = (name: string) => name.split(";")[0] || name;

/** For a name that stands alone: the end of its first part says most. */
export function shortName(name: string, most = 40): string {
  if (name.length <= most) return name;
  const head = headOf(name);
  const copy = /#\d+$/.test(head) ? "" : (/#\d+$/.exec(name)?.[0] ?? "");
  const room = Math.max(2, most - copy.length);
  return (head.length > room ? `…${head.slice(1 - room)}` : head) + copy;
}
