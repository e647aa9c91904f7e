import { Requests, stateOf } from "../shared/connection";
import { clamp } from "../shared/instrument";
import { cellIndex, cellOf, distance, offsetOf, type Spot, type Window } from "./layout";
import type { BytesModel, Messages, Move, ShownTensor } from "./messages";

/** Asks Python to move the window. */
export class Navigator extends Requests<Messages, "move"> {
  constructor(model: BytesModel) {
    super(model, "move");
  }

  /** The window as it will be once Python has caught up. */
  get window(): Window {
    return { ...(stateOf(this.model, "_frame") as Window), ...this.pending };
  }

  /** Moves the grid from where it was in `from`, and the buffer with it. */
  pan(from: Window, down: number, across: number) {
    this.jump(cellIndex(from, down, across));
  }

  jump(corner: number[]) {
    const tensor = stateOf(this.model, "_tensor") as ShownTensor;
    const { row_axis, column_axis, rows, columns } = this.window;
    const index = tensor.extent.map(([start, stop], axis) => {
      const visible = axis === row_axis ? rows : axis === column_axis ? columns : 1;
      return clamp(corner[axis] ?? 0, start, Math.max(start, stop - visible));
    });
    this.ask({ index, start: offsetOf(tensor, index) });
  }

  /** Moves the grid and the buffer as little as it takes for both to show `spot`. */
  reveal({ index, offset, size }: Spot) {
    const window = this.window;
    const changes: Move = {};
    if (index && !cellOf(window, index)) {
      const row = clamp(distance(window, index, window.row_axis), 0, window.rows - 1);
      const column = clamp(distance(window, index, window.column_axis), 0, window.columns - 1);
      changes.index = cellIndex({ ...window, index }, -row, -column);
    }
    if (offset < window.start || offset + size > window.start + window.lines * window.line) {
      changes.start = offset - Math.floor((window.lines - 1) / 2) * window.line;
    }
    if (Object.keys(changes).length) this.ask(changes);
  }
}
