// The only script that every widget carries. It finds the bundle, which a kernel sends once.
import { type AnyModel, assetText } from "./shared/connection";
import type { SharedModel } from "./shared/messages";
import { followStill, LAST_PAUSE_MILLISECONDS, showIfMissed } from "./shared/reload";

type Bundle = typeof import("./index");

async function load(model: SharedModel): Promise<Bundle> {
  const style = document.getElementById("armlab-style") ?? document.createElement("style");
  style.id = "armlab-style";
  style.textContent = await assetText(model, model.get("_style") as string);
  document.head.append(style);
  const source = await assetText(model, model.get("_script") as string);
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  try {
    return await import(url);
  } finally {
    URL.revokeObjectURL(url);
  }
}

export default {
  initialize({ model }: { model: SharedModel }) {
    followStill(model);
    setTimeout(() => showIfMissed(model), LAST_PAUSE_MILLISECONDS);
  },

  async render({ model, el }: { model: SharedModel; el: HTMLElement }) {
    // Each widget gets its own copy of this module, so the loaded bundle is kept on the asset.
    const script: AnyModel & { bundle?: Promise<Bundle> } = await model.widget_manager.get_model(
      model.get("_script") as string,
    );
    script.bundle ??= load(model);
    return (await script.bundle).mount(model, el);
  },
};
