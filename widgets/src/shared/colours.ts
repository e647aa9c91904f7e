/** A theme token such as `--al-text`, resolved for a canvas. */
export function token(element: Element, name: string): string {
  return getComputedStyle(element).getPropertyValue(name).trim();
}

/** Black or white, whichever reads better on a colour. */
export function inkOnRgb(red: number, green: number, blue: number): string {
  return 0.299 * red + 0.587 * green + 0.114 * blue > 130 ? "#000000" : "#ffffff";
}

/** The same for `#rrggbb`, as tensor colours are written. */
export function inkOn(colour: string): string {
  const rgb = Number.parseInt(colour.slice(1), 16);
  return inkOnRgb(rgb >> 16, (rgb >> 8) & 255, rgb & 255);
}
