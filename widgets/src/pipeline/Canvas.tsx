import {
  Background,
  Panel,
  ReactFlow,
  useReactFlow,
  useViewportStore,
  type Viewport,
} from "@xyflow/react";
import {
  type CSSProperties,
  type DragEvent,
  type KeyboardEvent,
  useCallback,
  useEffect,
  useEffectEvent,
  useId,
  useMemo,
  useRef,
  useState,
} from "react";
import { ask, type Model, send } from "../shared/connection";
import { Button } from "../shared/controls";
import { type Size, useTrait } from "../shared/hooks";
import { HintMenu, OpenHintMenu } from "./Backends";
import { Finder, findNodes } from "./Finder";
import { familyColour } from "./families";
import {
  allInView,
  fittedViewport,
  MANY_NODES,
  NODE,
  ownerOf,
  type Positions,
  positionsOf,
  producersOf,
  revealing,
  riseOf,
} from "./layout";
import { Minimap } from "./Minimap";
import { type Card, Misfits, NodeCard, portKey, Thumbnails } from "./NodeCard";
import { OPERATOR_DRAG } from "./Palette";
import { type Transfer, useOffers, usePlacement } from "./placement";
import { useThumbnails } from "./thumbnails";
import type { Operator, PipelineNode, Point } from "./types";
import { Wire, type WireEdge } from "./Wire";

const NODE_TYPES = { card: NodeCard };
const EDGE_TYPES = { wire: Wire };

const MOST_DRAWN_OUT_OF_SIGHT = 48;

const NUDGES: Record<string, Point> = {
  ArrowLeft: { x: -16, y: 0 },
  ArrowRight: { x: 16, y: 0 },
  ArrowUp: { x: 0, y: -16 },
  ArrowDown: { x: 0, y: 16 },
};

/** Users' names are kept out of ids, which React Flow puts into selectors. */
function idOf(node: PipelineNode): string {
  return encodeURIComponent(node.name);
}

function wiresOf(
  nodes: PipelineNode[],
  positions: Positions,
  chosen: string | null,
  transfers: Transfer[],
): WireEdge[] {
  const producers = producersOf(nodes);
  return nodes.flatMap((node) => {
    const rises = node.ports.map((port, index) => {
      const producer = producers.get(port.source);
      return producer && !port.constant ? riseOf(producer, node, index, positions) : null;
    });
    const around = [...rises.keys()].filter((index) => rises[index] !== null);
    return node.ports.flatMap((port, index): WireEdge[] => {
      const producer = producers.get(port.source);
      const value = producer?.values.find(({ name }) => name === port.source);
      if (!producer || !value || port.constant) return [];
      const id = `${idOf(node)}/${index}`;
      return [
        {
          id,
          type: "wire",
          source: idOf(producer),
          sourceHandle: String(producer.values.indexOf(value)),
          target: idOf(node),
          targetHandle: String(index),
          selected: id === chosen,
          ariaLabel: `${value.name} to ${node.name}`,
          data: {
            value,
            node: node.name,
            port: index,
            rise: rises[index] ?? null,
            around,
            transfer: transfers.find(({ wires }) =>
              wires.some(([from, to]) => from === value.name && to === node.name),
            ),
          },
        },
      ];
    });
  });
}

interface Props {
  model: Model;
  nodes: PipelineNode[];
  operators: Operator[];
  size: Size;
}

export function Canvas({ model, nodes, operators, size }: Props) {
  const flow = useReactFlow<Card, WireEdge>();
  const id = useId();
  const zoom = useViewportStore((state) => state.transform[2]);
  const selected = useTrait<string | null>(model, "_selected");
  const [wire, setWire] = useState<string | null>(null);
  const [cards, setCards] = useState<Card[]>([]);
  const positions = useMemo(() => positionsOf(nodes, size), [nodes, size]);
  const { transfers } = usePlacement(model);
  const wires = useMemo(
    () => wiresOf(nodes, positions, wire, transfers),
    [nodes, positions, wire, transfers],
  );
  const canMove = useOffers(model).length > 0;
  const [menu, setMenu] = useState<{ name: string; at: Point } | null>(null);
  const menuNode = nodes.find(({ name }) => name === menu?.name);
  const holder = useRef<HTMLDivElement>(null);
  const openMenu = useCallback((name: string, { clientX = 0, clientY = 0 }) => {
    const { left = 0, top = 0 } = holder.current?.getBoundingClientRect() ?? {};
    setMenu({ name, at: { x: clientX - left, y: clientY - top } });
  }, []);
  const thumbnails = useThumbnails(model);
  const [misfits, setMisfits] = useState(new Set<string>());
  const dragged = useRef<string | undefined>(undefined);
  const [query, setQuery] = useState("");
  const found = useMemo(() => findNodes(nodes, query), [nodes, query]);
  const current = ownerOf(nodes, selected);
  const marked = useMemo(
    () => new Set([...found, ...(current ? [current] : [])].map((node) => node.name)),
    [found, current],
  );
  // Until the canvas is clicked, the wheel scrolls the notebook.
  const [hasFocus, setHasFocus] = useState(false);
  const isLong = nodes.length >= MANY_NODES;
  const nodeOf = (id: string) => nodes.find((node) => idOf(node) === id);
  const arranged = nodes.every((node) => !node.position);
  const fit = () => flow.setViewport(fittedViewport(positions, size));

  // Python owns the nodes. React Flow's copy adds only their measurements and a drag under way.
  useEffect(() => {
    setCards((previous) => {
      const olds = new Map(previous.map((card) => [card.id, card]));
      return nodes.map((node) => {
        const old = olds.get(idOf(node));
        const operator = operators.find(({ name }) => name === node.origin);
        const family = node.kind === "operator" ? operator?.family : undefined;
        const position = old?.dragging ? old.position : positions.get(node.name);
        return {
          ...old,
          ...NODE,
          id: idOf(node),
          type: "card",
          ariaLabel: node.name,
          position: position ?? { x: 0, y: 0 },
          data: { model, node, colour: familyColour(operators, family) },
        };
      });
    });
  }, [model, nodes, operators, positions]);

  /** The selection may come from another view, or lie at the far end of a long pipeline. */
  function showSelected(viewport: Viewport) {
    const position = positions.get(current?.name ?? "");
    flow.setViewport(position ? revealing(position, viewport, size) : viewport);
  }

  const fittedTo = useRef("");
  const keepInView = useEffectEvent((change: string, _selected: string | null) => {
    const now = flow.getViewport();
    const refit = change !== fittedTo.current && (arranged || !allInView(positions, now, size));
    fittedTo.current = change;
    showSelected(refit ? fittedViewport(positions, size) : now);
  });
  const change = JSON.stringify([size, arranged ? [...positions] : [...positions.keys()]]);
  useEffect(() => keepInView(change, selected), [change, selected]);

  /** Moving one node pins the others where they are. */
  function move(name: string, position: Point) {
    send(model, "place", { positions: [...new Map(positions).set(name, position)] });
  }

  function select(node: PipelineNode | undefined) {
    setWire(null);
    if (node && !node.values.some(({ name }) => name === selected)) {
      send(model, "select", { name: node.values[0]?.name ?? null });
    }
  }

  /** Dims the ports that refuse the value being dragged, or none if it is undefined. */
  async function showMisfits(value: string | undefined) {
    dragged.current = value;
    const ports = value ? await ask<[string, number][]>(model, "misfits", { value }) : [];
    if (dragged.current === value) setMisfits(new Set(ports.map((each) => portKey(...each))));
  }

  function onDrop(event: DragEvent) {
    const operator = event.dataTransfer.getData(OPERATOR_DRAG);
    if (!operator) return;
    event.preventDefault();
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    const position = { x: x - NODE.width / 2, y: y - NODE.height / 2 };
    send(model, "drop", { operator, position, positions: [...positions] });
    setWire(null);
  }

  function onKeyDown(event: KeyboardEvent) {
    const focused = (event.target as HTMLElement).closest(".react-flow__node");
    const node = nodeOf(focused?.getAttribute("data-id") ?? "");
    const position = node && positions.get(node.name);
    const nudge = NUDGES[event.key];
    if (event.key === "Delete" || event.key === "Backspace") {
      const chosenWire = wires.find((each) => each.selected)?.data;
      const chosenNode = node ?? current;
      if (chosenWire)
        send(model, "connect", { node: chosenWire.node, port: chosenWire.port, value: null });
      else if (chosenNode) send(model, "remove", { name: chosenNode.name });
      // The focused element is about to go, and the next key must not fall to the notebook.
      (event.currentTarget as HTMLElement).focus();
    } else if (event.key === "Enter") {
      select(node);
    } else if (node && position && nudge) {
      event.preventDefault();
      move(node.name, { x: position.x + nudge.x, y: position.y + nudge.y });
    }
  }

  const canvas = (
    <ReactFlow
      id={id}
      ref={holder}
      style={{ "--zoom": zoom } as CSSProperties}
      tabIndex={-1}
      nodes={cards}
      edges={wires}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      onNodesChange={(changes) => setCards((cards) => changes.applyTo(cards))}
      onNodeClick={(_, card) => select(card.data.node)}
      onNodeContextMenu={(event, { data: { node } }) => {
        if (!canMove || node.kind !== "operator") return;
        event.preventDefault();
        event.stopPropagation(); // or JupyterLab opens its own
        select(node);
        openMenu(node.name, event);
      }}
      onNodeDragStop={(_, card) => move(card.data.node.name, card.position)}
      onEdgeClick={(_, edge) => {
        setWire(edge.id);
        send(model, "select", { name: edge.data?.value.name });
      }}
      onConnect={({ source, sourceHandle, target, targetHandle }) =>
        send(model, "connect", {
          value: nodeOf(source)?.values[Number(sourceHandle)]?.name,
          node: nodeOf(target)?.name,
          port: Number(targetHandle),
        })
      }
      onConnectStart={(_, { nodeId, handleId, handleType }) => {
        if (handleType === "source")
          showMisfits(nodeOf(nodeId ?? "")?.values[Number(handleId)]?.name);
      }}
      onConnectEnd={() => showMisfits(undefined)}
      onlyRenderVisibleElements={nodes.length > MOST_DRAWN_OUT_OF_SIGHT}
      isValidConnection={({ source, target }) => source !== target}
      onDragOver={(event) => event.preventDefault()}
      onDrop={onDrop}
      onKeyDown={onKeyDown}
      onClickCapture={() => setWire(null)}
      connectionRadius={48}
      minZoom={0.1}
      maxZoom={2}
      deleteKeyCode={null}
      selectionKeyCode={null}
      multiSelectionKeyCode={null}
      panActivationKeyCode={null}
      edgesFocusable={false}
      disableKeyboardA11y
      zoomOnScroll={false}
      panOnScroll={isLong && hasFocus}
      onFocus={() => setHasFocus(true)}
      onBlur={() => setHasFocus(false)}
      zoomOnDoubleClick={false}
      preventScrolling={isLong && hasFocus}
      proOptions={{ hideAttribution: true }}
    >
      <Background gap={16} />
      <Panel position="bottom-left" className="al-canvas-tools">
        <Button icon="minus" title="Zoom the pipeline out" onClick={() => flow.zoomOut()} />
        <Button icon="plus" title="Zoom the pipeline in" onClick={() => flow.zoomIn()} />
        <Button icon="fit" title="Fit the pipeline" onClick={fit} />
        <Button
          icon="arrange"
          title="Arrange the nodes"
          disabled={arranged}
          onClick={() => send(model, "place", { positions: [] })}
        />
        {isLong && (
          <Finder
            query={query}
            found={found}
            current={current}
            onQuery={setQuery}
            onSelect={select}
          />
        )}
      </Panel>
    </ReactFlow>
  );
  return (
    <Thumbnails value={thumbnails}>
      <OpenHintMenu value={openMenu}>
        <Misfits value={misfits}>{canvas}</Misfits>
      </OpenHintMenu>
      {menu && menuNode && (
        <HintMenu model={model} node={menuNode} at={menu.at} close={() => setMenu(null)} />
      )}
      {isLong && cards.length > 0 && <Minimap cards={cards} marked={marked} canvas={size} />}
    </Thumbnails>
  );
}
