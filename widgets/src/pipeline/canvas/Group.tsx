// Several nodes that are moved, copied or deleted together. The one selection stays one tensor.

import { Panel } from "@xyflow/react";
import { type Dispatch, type SetStateAction, useEffect, useEffectEvent, useState } from "react";
import { ask, send } from "../../shared/connection";
import { Button } from "../../shared/controls";
import { plural } from "../../shared/instrument";
import { copyNodes, pasteNodes } from "../files/clipboard";
import type { PipelineModel, PipelineNode } from "../messages";
import type { Card } from "./NodeCard";

export function useGroup(
  model: PipelineModel,
  cards: Card[],
  setCards: Dispatch<SetStateAction<Card[]>>,
  current: PipelineNode | undefined,
  nodesInside: (cards: string[]) => string[],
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
  const choose = (added: string[] | null) => setPasted(added ?? []);

  function commandsFor(chosen: string[]) {
    const names = nodesInside(chosen);
    const copy = () => copyNodes(model, names);
    const remove = () => send(model, "remove", { names });
    return {
      copy,
      delete: remove,
      cut: () => {
        copy();
        remove();
      },
      paste: () => pasteNodes(model).then(choose),
      duplicate: () => ask(model, "duplicate", { names }).then(choose),
    };
  }

  const orCurrent = names.length > 1 || !current ? names : [current.name];
  return { names, count: nodesInside(names).length, orCurrent, set, commandsFor };
}

/** `before` moves the focus, since the bar may go. */
export function GroupBar(props: { group: ReturnType<typeof useGroup>; before: () => void }) {
  const { names, count, commandsFor } = props.group;
  const commands = commandsFor(names);
  return (
    <Panel position="bottom-left" className="al-chip al-group" onClickCapture={props.before}>
      <output>{plural(count, "node")}</output>
      <Button icon="copy" title="Copy these nodes" onClick={commands.copy} />
      <Button icon="duplicate" title="Duplicate these nodes" onClick={commands.duplicate} />
      <Button icon="trash" title="Delete these nodes" onClick={commands.delete} />
    </Panel>
  );
}
