import {
  type KeyboardEvent,
  type PointerEvent,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
} from "react";
import type { Size } from "../shared/hooks";
import { type Camera, magnify, pan, place, WHOLE } from "./camera";
import { draw } from "./draw";
import type { Picture } from "./messages";

export type Element = { row: number; column: number };

export const READABLE_CELL = 48;

const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [48, 0],
  ArrowRight: [-48, 0],
  ArrowUp: [0, 48],
  ArrowDown: [0, -48],
};

interface Props {
  picture: Picture;
  size: Size;
  camera: Camera;
  onCamera: (camera: Camera) => void;
  onHover: (element: Element | null) => void;
  onPick: (element: Element) => void;
}

/** The picture itself, to zoom, pan and point at. */
export function Stage({ picture, size, camera, onCamera, onHover, onPick }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const grip = useRef<{ x: number; y: number; camera: Camera } | null>(null);
  const at = place(camera, picture, size);

  useLayoutEffect(() => {
    if (canvas.current) draw(canvas.current, picture, place(camera, picture, size), size);
  }, [picture, camera, size]);

  function zoomAt(event: MouseEvent, factor: number) {
    const point: [number, number] = [
      event.offsetX - size.width / 2,
      event.offsetY - size.height / 2,
    ];
    onCamera(magnify(camera, picture, size, factor, point));
  }

  const onWheel = useEffectEvent((event: WheelEvent) => {
    // Until the picture is clicked, the wheel scrolls the notebook.
    if (!event.ctrlKey && document.activeElement !== canvas.current) return;
    event.preventDefault();
    zoomAt(event, 2 ** (-event.deltaY / 200));
  });

  // React's own wheel listeners are passive, and so cannot stop the page from scrolling.
  useEffect(() => {
    const element = canvas.current;
    const listener = (event: WheelEvent) => onWheel(event);
    element?.addEventListener("wheel", listener, { passive: false });
    return () => element?.removeEventListener("wheel", listener);
  }, []);

  function onPointerMove(event: PointerEvent) {
    if (grip.current) {
      const { x, y, camera } = grip.current;
      onCamera(pan(camera, picture, size, event.clientX - x, event.clientY - y));
      return;
    }
    onHover(elementUnder(event));
  }

  function elementUnder({ nativeEvent }: PointerEvent): Element | null {
    const row = Math.floor((nativeEvent.offsetY - at.top) / at.cell);
    const column = Math.floor((nativeEvent.offsetX - at.left) / at.cell);
    const inside = row >= 0 && row < picture.height && column >= 0 && column < picture.width;
    return inside ? { row, column } : null;
  }

  function onKeyDown(event: KeyboardEvent) {
    const arrow = ARROWS[event.key];
    const factor = { "+": 2, "=": 2, "-": 0.5, "0": 0 }[event.key];
    if (arrow) onCamera(pan(camera, picture, size, ...arrow));
    else if (factor !== undefined) onCamera(magnify(camera, picture, size, factor));
    else return;
    event.preventDefault();
  }

  return (
    <canvas
      ref={canvas}
      tabIndex={0}
      aria-label={`Picture of ${picture.name}`}
      data-zoomed={camera.zoom > 1}
      data-look={picture.channel}
      data-exact={picture.exact}
      data-numbers={Boolean(picture.detail?.numbers)}
      onKeyDown={onKeyDown}
      onPointerMove={onPointerMove}
      onPointerLeave={() => onHover(null)}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        grip.current = { x: event.clientX, y: event.clientY, camera };
      }}
      onPointerUp={(event) => {
        const { x = 0, y = 0 } = grip.current ?? {};
        const element = elementUnder(event);
        if (element && Math.hypot(event.clientX - x, event.clientY - y) < 3) onPick(element);
      }}
      onLostPointerCapture={() => {
        grip.current = null;
      }}
      onDoubleClick={(event) => {
        if (camera.zoom > 1) onCamera(WHOLE);
        else zoomAt(event.nativeEvent, READABLE_CELL / at.cell);
      }}
    />
  );
}
