import { useCallback, useRef } from "react";

const PIXELS_A_LINE = 30;

/**
 * A ref that hears the wheel in whole lines while its element has the focus.
 * Otherwise the wheel scrolls the notebook.
 */
export function useWheel(turn: (across: number, down: number) => void) {
  const latest = useRef(turn);
  latest.current = turn;
  return useCallback((element: HTMLElement | null) => {
    if (!element) return;
    let [across, down] = [0, 0];
    const listener = (event: WheelEvent) => {
      if (!element.contains(document.activeElement)) return;
      event.preventDefault();
      const [x, y] = event.shiftKey
        ? [event.deltaX || event.deltaY, 0]
        : [event.deltaX, event.deltaY];
      across += x / PIXELS_A_LINE;
      down += y / PIXELS_A_LINE;
      if (Math.abs(across) < 1 && Math.abs(down) < 1) return;
      latest.current(Math.trunc(across), Math.trunc(down));
      across %= 1;
      down %= 1;
    };
    element.addEventListener("wheel", listener, { passive: false });
    return () => element.removeEventListener("wheel", listener);
  }, []);
}
