// The link to a Python `View`.

type Listener = (...values: never[]) => void;

export interface Model {
  get(name: string): unknown;
  on(event: string, listener: Listener): void;
  off(event: string, listener: Listener): void;
  send(content: unknown, callbacks?: object, buffers?: ArrayBuffer[]): void;
  widget_manager: { get_model(id: string): Promise<Model> };
}

/** Calls the Python view's `_on_<action>(**values)`, with `buffers=` if there are any. */
export function send(model: Model, action: string, values: object = {}, buffers?: ArrayBuffer[]) {
  model.send({ action, values }, undefined, buffers);
}

/** Like `send`, but resolves to what the Python method returns. */
export function ask<T>(model: Model, action: string, values: object = {}, buffers?: ArrayBuffer[]) {
  const ticket = Math.random();
  return new Promise<T>((resolve) => {
    const listener = (message: { ticket?: number; answer: T }) => {
      if (message.ticket !== ticket) return;
      model.off("msg:custom", listener);
      resolve(message.answer);
    };
    model.on("msg:custom", listener);
    model.send({ action, values, ticket }, undefined, buffers);
  });
}

/** The text of a file that Python shared with `asset(path)`. */
export async function assetText(model: Model, id: string): Promise<string> {
  const asset = await model.widget_manager.get_model(id);
  return new TextDecoder().decode(asset.get("data") as DataView);
}

/** A copy of a binary buffer's bytes, aligned for any typed array. */
export function bytesOf(view: DataView): ArrayBuffer {
  return view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength) as ArrayBuffer;
}
