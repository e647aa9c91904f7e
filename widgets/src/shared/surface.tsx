// A canvas that is sharp on any screen and is painted again when its size or the theme changes.
import { type ComponentProps, type PointerEvent, useLayoutEffect, useMemo, useRef } from "react";
import { token } from "./colours";
import { type Size, useTheme } from "./hooks";

const TOKENS = [
  "surface",
  "panel",
  "sunken",
  "line",
  "line-strong",
  "text",
  "muted",
  "accent",
  "good",
  "error",
  "font",
  "mono",
] as const;

export type Theme = Record<(typeof TOKENS)[number], string>;
export type Rectangle = [x: number, y: number, width: number, height: number];

/** RGBA pixels from Python. */
export interface Picture {
  pixels: DataView;
  columns: number;
}

interface TextStyle {
  colour?: string;
  align?: CanvasTextAlign;
  font?: "font" | "mono";
  bold?: boolean;
  /** The colour behind the text, which keeps lines from running through it. */
  halo?: string;
  /** Longer text is cut short. */
  width?: number;
}

export class Painter {
  private font = "";

  constructor(
    readonly context: CanvasRenderingContext2D,
    readonly theme: Theme,
  ) {
    context.textBaseline = "middle";
  }

  fill(box: Rectangle, colour: string, alpha = 1) {
    this.context.globalAlpha = alpha;
    this.context.fillStyle = colour;
    this.context.fillRect(...box);
    this.context.globalAlpha = 1;
  }

  /** The line lies inside the box. */
  outline([x, y, width, height]: Rectangle, colour: string, thickness = 1, dash: number[] = []) {
    this.pen(colour, thickness, dash);
    this.context.strokeRect(
      x + thickness / 2,
      y + thickness / 2,
      Math.max(width - thickness, 0.01),
      Math.max(height - thickness, 0.01),
    );
  }

  line(points: [number, number][], colour: string, thickness = 1, dash: number[] = []) {
    this.pen(colour, thickness, dash);
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(x, y);
    this.context.stroke();
  }

  /** Diagonals that line up from one box to the next. */
  hatch([x, y, width, height]: Rectangle, colour: string, alpha = 1) {
    const gap = 6;
    this.pen(colour, 1, []);
    this.context.globalAlpha = alpha;
    this.context.beginPath();
    for (let sum = Math.ceil((x + y) / gap) * gap; sum < x + y + width + height; sum += gap) {
      const left = Math.max(x, sum - y - height);
      const right = Math.min(x + width, sum - y);
      this.context.moveTo(left, sum - left);
      this.context.lineTo(right, sum - right);
    }
    this.context.stroke();
    this.context.globalAlpha = 1;
  }

  text(text: string, x: number, y: number, style: TextStyle = {}) {
    const { colour = this.theme.muted, align = "left", font = "font", bold, halo, width } = style;
    // Setting a canvas's font is slow, even to the same one.
    const wanted = `${bold ? 600 : 400} 10px ${this.theme[font]}`;
    if (wanted !== this.font) this.context.font = this.font = wanted;
    this.context.fillStyle = colour;
    this.context.textAlign = align;
    const shown = width === undefined ? text : this.cut(text, width);
    if (halo) {
      this.pen(halo, 3, []);
      this.context.lineJoin = "round";
      this.context.strokeText(shown, x, y + 0.5);
    }
    this.context.fillText(shown, x, y + 0.5);
  }

  /** Stretches RGBA pixels over a box. */
  picture({ pixels, columns }: Picture, box: Rectangle) {
    const bytes = new Uint8ClampedArray(pixels.buffer, pixels.byteOffset, pixels.byteLength);
    const image = new ImageData(bytes.slice(), columns);
    const source = new OffscreenCanvas(image.width, image.height);
    source.getContext("2d")?.putImageData(image, 0, 0);
    this.context.imageSmoothingEnabled = image.width > box[2] || image.height > box[3];
    this.context.drawImage(source, ...box);
  }

  /** Lets `paint` reach only these boxes. */
  clipped(boxes: Rectangle | Rectangle[], paint: () => void) {
    this.context.save();
    this.context.beginPath();
    for (const box of (Array.isArray(boxes[0]) ? boxes : [boxes]) as Rectangle[]) {
      this.context.rect(...box);
    }
    this.context.clip();
    paint();
    this.context.restore();
    this.font = "";
  }

  private cut(text: string, width: number): string {
    const needed = this.context.measureText(text).width;
    if (needed <= width) return text;
    const kept = Math.floor((text.length * width) / needed) - 2;
    return kept < 2 ? "" : `${text.slice(0, kept)}…`;
  }

  private pen(colour: string, thickness: number, dash: number[]) {
    this.context.strokeStyle = colour;
    this.context.lineWidth = thickness;
    this.context.setLineDash(dash);
  }
}

/** Put it in an `.al-surface` of this size. It is painted whenever `paint` is a new function. */
export function Canvas({ size, paint }: { size: Size; paint: (painter: Painter) => void }) {
  const ref = useRef<HTMLCanvasElement>(null);
  const themeName = useTheme();
  const theme = useMemo(() => ({ name: themeName, tokens: null as Theme | null }), [themeName]);
  const { width, height } = size;
  useLayoutEffect(() => {
    const canvas = ref.current;
    const context = canvas?.getContext("2d");
    if (!canvas || !context || !width || !height) return;
    theme.tokens ??= Object.fromEntries(
      TOKENS.map((name) => [name, token(canvas, `--al-${name}`)]),
    ) as Theme;
    const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== across) canvas.width = across as number;
    if (canvas.height !== down) canvas.height = down as number;
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    paint(new Painter(context, theme.tokens));
  }, [paint, theme, width, height]);
  return <canvas ref={ref} style={size} />;
}

interface SurfaceProps extends ComponentProps<"div"> {
  label: string;
}

/** A box for canvases that takes the pointer and, if it handles keys, the focus. */
export function Surface({ label, className = "", ...rest }: SurfaceProps) {
  return (
    <div
      className={`al-surface ${className}`}
      role="application"
      aria-label={label}
      tabIndex={rest.onKeyDown && 0}
      {...rest}
    />
  );
}

/** Where the pointer is, from the top left of the element that handles the event. */
export function pointOf(event: {
  currentTarget: Element;
  clientX: number;
  clientY: number;
}): [x: number, y: number] {
  const { left, top } = event.currentTarget.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** Handlers that call `seek` at a press, and for as long as it is dragged. */
export function scrubbing(seek: (event: PointerEvent) => void) {
  return {
    onPointerDown(event: PointerEvent) {
      event.currentTarget.setPointerCapture(event.pointerId);
      seek(event);
    },
    onPointerMove: (event: PointerEvent) => event.buttons && seek(event),
  };
}
