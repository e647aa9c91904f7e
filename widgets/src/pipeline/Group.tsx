// Several nodes that are moved, copied or deleted together. The one selection stays one tensor.
import { Panel } from "@xyflow/react";
import { type Dispatch, type SetStateAction, useEffect, useEffectEvent, useState } from "react";
import { ask, type Model, send } from "../shared/connection";
import { Button } from "../shared/controls";
import { plural } from "../shared/instrument";
import type { Card } from "./NodeCard";
import type { PipelineNode } from "./types";

export function useGroup(
  model: Model,
  cards: Card[],
  setCards: Dispatch<SetStateAction<Card[]>>,
  current: PipelineNode | undefined,
) {
  const names = cards.filter((card) => card.selected).map((card) => card.data.node.name);
  function set(chosen: string[]) {
    setCards((cards) =>
      cards.map((card) => {
        const selected = chosen.includes(card.data.node.name);
        return selected === Boolean(card.selected) ? card : { ...card, selected };
      }),
    );
  }

  // Selecting another tensor, in any view, ends the group.
  const endUnlessAmong = useEffectEvent((name = "") => names.includes(name) || set([]));
  useEffect(() => void endUnlessAmong(current?.name), [current?.name]);

  // Python's answer may come before the nodes that it names have their cards.
  const [pasted, setPasted] = useState<string[]>([]);
  const takePasted = useEffectEvent(() => {
    set(pasted);
    setPasted([]);
  });
  const arrived = pasted.length > 0 && cards.some(({ data }) => data.node.name === pasted[0]);
  useEffect(() => void (arrived && takePasted()), [arrived]);
  async function paste(values: object) {
    setPasted((await ask<string[] | null>(model, "paste", values)) ?? []);
  }

  function commandsFor(names: string[]) {
    const copy = () => send(model, "copy", { names });
    const remove = () => send(model, "remove", { names });
    return {
      copy,
      delete: remove,
      cut: () => {
        copy();
        remove();
      },
      paste: () => paste({}),
      duplicate: () => paste({ names }),
    };
  }

  const orCurrent = names.length > 1 || !current ? names : [current.name];
  return { names, orCurrent, set, commandsFor };
}

/** `before` moves the focus, since the bar may go. */
export function GroupBar(props: { group: ReturnType<typeof useGroup>; before: () => void }) {
  const { names, commandsFor } = props.group;
  const commands = commandsFor(names);
  return (
    <Panel position="bottom-left" className="al-chip al-group" onClickCapture={props.before}>
      <output>{plural(names.length, "node")}</output>
      <Button icon="copy" title="Copy these nodes" onClick={commands.copy} />
      <Button icon="duplicate" title="Duplicate these nodes" onClick={commands.duplicate} />
      <Button icon="trash" title="Delete these nodes" onClick={commands.delete} />
    </Panel>
  );
}
