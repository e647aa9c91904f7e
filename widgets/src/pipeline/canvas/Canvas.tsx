import {
  Background,
  Panel,
  ReactFlow,
  SelectionMode,
  useReactFlow,
  useViewportStore,
  type Viewport,
} from "@xyflow/react";
import {
  type CSSProperties,
  type DragEvent,
  type KeyboardEvent,
  type MouseEvent,
  type Ref,
  useCallback,
  useEffect,
  useEffectEvent,
  useId,
  useImperativeHandle,
  useMemo,
  useRef,
  useState,
} from "react";
import { ask, send } from "../../shared/connection";
import { Button } from "../../shared/controls";
import { type Size, useTrait } from "../../shared/hooks";
import { HintMenu, OpenHintMenu } from "../Backends";
import { familyColour } from "../families";
import type { Operator, PipelineModel, PipelineNode, Point } from "../messages";
import { OPERATOR_DRAG } from "../Palette";
import { useOffers, usePlacement } from "../placement";
import { BlockCard, OpenBlock } from "./BlockCard";
import { Finder, findNodes } from "./Finder";
import { GroupBar, useGroup } from "./Group";
import { commandOf, type EditCommand, isEdit, KeyboardHelp, NUDGES } from "./keys";
import {
  allInView,
  fittedViewport,
  MANY_NODES,
  NODE,
  ownerOf,
  positionsOf,
  revealing,
} from "./layout";
import { Minimap } from "./Minimap";
import { type Card, Misfits, NodeCard, portKey } from "./NodeCard";
import { useFolding } from "./useFolding";
import { Wire } from "./Wire";
import { idOf, type WireEdge, wiresOf } from "./wires";

const NODE_TYPES = { card: NodeCard, block: BlockCard };
const EDGE_TYPES = { wire: Wire };

const MOST_DRAWN_OUT_OF_SIGHT = 48;

const placesOf = (positions: Map<string, Point>) =>
  Array.from(positions, ([name, { x, y }]): [string, number, number] => [name, x, y]);

interface Props {
  model: PipelineModel;
  nodes: PipelineNode[];
  operators: Operator[];
  size: Size;
  /** Is given the way to edit the chosen nodes from outside the canvas. */
  keys: Ref<CanvasKeys>;
}

export type CanvasKeys = (command: EditCommand) => void;

export function Canvas({ model, nodes: all, operators, size, keys }: Props) {
  const flow = useReactFlow<Card, WireEdge>();
  const id = useId();
  const zoom = useViewportStore((state) => state.transform[2]);
  const selected = useTrait(model, "_selected");
  const folding = useFolding(all, selected);
  const { nodes, folded } = folding;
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
  const [misfits, setMisfits] = useState(new Set<string>());
  const dragged = useRef<string | undefined>(undefined);
  const [query, setQuery] = useState("");
  const found = useMemo(() => findNodes(all, query), [all, query]);
  const owner = ownerOf(all, selected);
  const { cardOf } = folding;
  const current = owner && nodes.find(({ name }) => name === cardOf(owner));
  const marked = useMemo(
    () => new Set([...found, ...(owner ? [owner] : [])].map(cardOf)),
    [found, owner, cardOf],
  );
  // Until the canvas is clicked, the wheel scrolls the notebook.
  const [hasFocus, setHasFocus] = useState(false);
  const group = useGroup(model, cards, setCards, current, folding.inside);
  const [lasso, setLasso] = useState(false);
  const [shiftIsDown, setShiftIsDown] = useState(false);
  const [showsHelp, setShowsHelp] = useState(false);
  const groupAtPress = useRef<string[]>([]);
  const isLong = nodes.length >= MANY_NODES;
  const nodeOf = (id: string) => nodes.find((node) => idOf(node) === id);
  const arranged = nodes.every((node) => !node.position);
  const needsMap = useViewportStore(
    ({ transform: [x, y, zoom] }) => isLong || !allInView(positions, { x, y, zoom }, size),
  );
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
        const block = folded.get(node.name);
        return {
          ...old,
          ...NODE,
          id: idOf(node),
          type: block ? "block" : "card",
          ariaLabel: node.name,
          position: position ?? { x: 0, y: 0 },
          data: { model, node, block, colour: familyColour(operators, family) },
        };
      });
    });
  }, [model, nodes, folded, operators, positions]);

  /** The selection may come from another view, or lie at the far end of a long pipeline. */
  function showSelected(viewport: Viewport) {
    const position = positions.get(current?.name ?? "");
    flow.setViewport(
      position && group.names.length < 2 ? revealing(position, viewport, size) : viewport,
    );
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
  function move(moved: [string, Point][]) {
    send(model, "place", { places: placesOf(new Map([...positions, ...moved])) });
  }

  function onNodeClick(event: MouseEvent | KeyboardEvent, node: PipelineNode) {
    if (!(event.shiftKey || event.ctrlKey || event.metaKey)) {
      group.set([]);
      select(node);
      return;
    }
    const others = groupAtPress.current.filter((name) => name !== node.name);
    group.set(others.length < groupAtPress.current.length ? others : [...others, node.name]);
  }

  function select(node: PipelineNode | undefined) {
    setWire(null);
    if (node && !node.values.some(({ name }) => name === selected)) {
      send(model, "select", { tensor: node.values[0]?.name ?? null });
    }
  }

  /** Dims the ports that refuse the value being dragged, or none if it is undefined. */
  async function showMisfits(value: string | undefined) {
    dragged.current = value;
    const ports = value ? ((await ask(model, "refusing_ports", { value })) ?? []) : [];
    if (dragged.current === value) setMisfits(new Set(ports.map((each) => portKey(...each))));
  }

  function onDrop(event: DragEvent) {
    const operator = event.dataTransfer.getData(OPERATOR_DRAG);
    if (!operator) return;
    event.preventDefault();
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    const at = { x: x - NODE.width / 2, y: y - NODE.height / 2 };
    send(model, "add_at", { operator, ...at, others: placesOf(positions) });
    holder.current?.focus({ preventScroll: true });
    setWire(null);
  }

  const namesWith = (one: PipelineNode | undefined) =>
    group.names.length > 1 ? group.names : one ? [one.name] : [];

  function edit(command: EditCommand, names: string[]) {
    const chosen = wires.find((each) => each.selected)?.data;
    if (command === "delete" && chosen && folded.has(chosen.node)) {
      folding.open(chosen.node); // the wire stands for several, so the user must say which
    } else if (command === "delete" && chosen) {
      send(model, "connect", { node: chosen.node, port: chosen.port, value: null });
    } else group.commandsFor(names)[command]();
    // The focused element may be about to go, and the next key must not fall to the notebook.
    if (command === "delete" || command === "cut") holder.current?.focus({ preventScroll: true });
  }
  useImperativeHandle(keys, () => (command) => edit(command, namesWith(current)));

  function onKeyDown(event: KeyboardEvent) {
    const focused = (event.target as HTMLElement).closest(".react-flow__node");
    const node = nodeOf(focused?.getAttribute("data-id") ?? "");
    const names = namesWith(node ?? current);
    const nudge = NUDGES[event.key];
    const command = commandOf(event);
    if (nudge && (node || group.names.length > 1)) {
      const moved = [...positions].filter(([name]) => names.includes(name));
      move(moved.map(([name, { x, y }]) => [name, { x: x + nudge.x, y: y + nudge.y }]));
    } else if (event.key === "Enter" && node) {
      groupAtPress.current = group.orCurrent;
      onNodeClick(event, node);
    } else if (isEdit(command)) {
      edit(command, names);
    } else if (command) {
      const search = holder.current?.querySelector<HTMLElement>(".al-finder input");
      const commands = {
        all: () => group.set(nodes.map(({ name }) => name)),
        none: () => (showsHelp ? setShowsHelp(false) : group.set([])),
        find: () => search?.focus(),
        fit,
        arrange: () => send(model, "place", { places: [] }),
        zoomIn: () => flow.zoomIn(),
        zoomOut: () => flow.zoomOut(),
        help: () => setShowsHelp(!showsHelp),
      };
      commands[command]();
    } else return;
    if (event.key !== "Enter") event.preventDefault();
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
      onNodeClick={(event, card) => onNodeClick(event, card.data.node)}
      onPointerDownCapture={() => {
        groupAtPress.current = group.orCurrent;
      }}
      onPointerMove={(event) => event.buttons || setShiftIsDown(event.shiftKey)}
      selectionOnDrag={lasso || shiftIsDown}
      panOnDrag={lasso || shiftIsDown ? [1] : true}
      selectionMode={SelectionMode.Partial}
      onSelectionEnd={() => {
        setLasso(false);
        holder.current?.focus();
        if (group.names.length === 1) select(nodes.find(({ name }) => name === group.names[0]));
      }}
      data-several={group.names.length > 1}
      onNodeContextMenu={(event, { data: { node } }) => {
        if (!canMove || node.kind !== "operator" || folded.has(node.name)) return;
        event.preventDefault();
        event.stopPropagation(); // or JupyterLab opens its own
        select(node);
        openMenu(node.name, event);
      }}
      onNodeDragStop={(_, __, moved) =>
        move(moved.map((card) => [card.data.node.name, card.position]))
      }
      onEdgeClick={(_, edge) => {
        setWire(edge.id);
        send(model, "select", { tensor: edge.data?.value.name ?? null });
      }}
      onConnect={({ source, sourceHandle, target, targetHandle }) =>
        send(model, "connect", {
          value: nodeOf(source)?.values[Number(sourceHandle)]?.name ?? null,
          node: nodeOf(target)?.name ?? "",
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
      onKeyDown={(event) => {
        setShiftIsDown(event.key === "Shift");
        onKeyDown(event);
      }}
      onKeyUp={() => setShiftIsDown(false)}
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
          onClick={() => send(model, "place", { places: [] })}
        />
        {folding.canFold && (
          <Button
            icon="fold"
            title="Fold repeated blocks"
            pressed={folding.allAreFolded}
            onClick={folding.toggle}
          />
        )}
        <Button
          icon="lasso"
          title="Select several nodes"
          pressed={lasso}
          onClick={() => setLasso(!lasso)}
        />
        <Button
          icon="help"
          title="Keyboard help"
          pressed={showsHelp}
          onClick={() => setShowsHelp(!showsHelp)}
        />
        {nodes.length > 1 && (
          <Finder
            query={query}
            found={found}
            current={owner}
            onQuery={setQuery}
            onSelect={select}
          />
        )}
      </Panel>
      {group.names.length > 1 && <GroupBar group={group} before={() => holder.current?.focus()} />}
    </ReactFlow>
  );
  return (
    <>
      <OpenHintMenu value={openMenu}>
        <OpenBlock value={folding.open}>
          <Misfits value={misfits}>{canvas}</Misfits>
        </OpenBlock>
      </OpenHintMenu>
      {menu && menuNode && (
        <HintMenu model={model} node={menuNode} at={menu.at} close={() => setMenu(null)} />
      )}
      {needsMap && cards.length > 0 && <Minimap cards={cards} marked={marked} canvas={size} />}
      {showsHelp && <KeyboardHelp />}
    </>
  );
}
