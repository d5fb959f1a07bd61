// Draws a graph. The graph itself is the caller's; only what the library measures is kept here.
import './canvas.css';
import {
  Background,
  Controls,
  type Edge,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  type OnNodesChange,
  Position,
  ReactFlow,
  useReactFlow,
} from '@xyflow/react';
import {
  ArrowUpLeft,
  Bell,
  Braces,
  Code,
  Database,
  GitBranch,
  Globe,
  type LucideIcon,
  Mail,
  Plug,
  Repeat,
  ScanSearch,
  Send,
  Timer,
  Workflow,
} from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { NodeDefinition } from '../../api/types';
import type { Tone } from '../../ui/badge';
import { Button } from '../../ui/button';
import { visible } from '../../ui/text';
import { NODE_SIZE } from './arrange';
import type { Graph } from './graph';

/** By the first word of a node's type. */
const ICONS: Readonly<Record<string, LucideIcon>> = {
  transform: Braces,
  if: GitBranch,
  switch: GitBranch,
  python: Code,
  forEach: Repeat,
  delay: Timer,
  flow: Workflow,
  message: Send,
  state: Database,
  alert: Bell,
  scan: ScanSearch,
  http: Globe,
  email: Mail,
};
const FIT = { maxZoom: 1, padding: 0.12 };

export interface NodeLook {
  readonly tone: Tone;
  readonly note: string;
}

type FlowNode = Node<{ node: NodeDefinition; look: NodeLook }>;

function GraphNode({ data: { node, look }, isConnectable }: NodeProps<FlowNode>): ReactNode {
  const Icon = ICONS[node.type.split('.')[0] as string] ?? Plug;
  return (
    <div className={`graph-node ${look.tone}`}>
      <Handle type="target" position={Position.Top} isConnectable={isConnectable} />
      <Icon size={16} aria-hidden />
      <div className="grow">
        <p>
          <strong>{visible(node.name || node.id)}</strong>
        </p>
        <p className="node-note">{look.note}</p>
      </div>
      <Handle type="source" position={Position.Bottom} isConnectable={isConnectable} />
    </div>
  );
}

const NODE_COMPONENTS = { step: GraphNode };

/** A tablet that is turned would otherwise leave part of the graph out of sight. */
function FitOnResize(): null {
  const { fitView } = useReactFlow();
  useEffect(() => {
    // The library learns its new size a frame later.
    const fit = (): void => void requestAnimationFrame(() => requestAnimationFrame(() => void fitView(FIT)));
    addEventListener('resize', fit);
    return () => removeEventListener('resize', fit);
  }, [fitView]);
  return null;
}

interface CanvasProps {
  /** Every node must have a position. */
  readonly graph: Graph;
  readonly selectedId: string | undefined;
  lookOf(node: NodeDefinition): NodeLook;
  onSelect(id: string | undefined): void;
  /** Without these two, the graph can only be looked at. */
  onMove?(id: string, position: { x: number; y: number }): void;
  onConnect?(from: string, to: string): void;
}

const edgesOf = ({ edges }: Graph): Edge[] =>
  edges.map(({ from, to, when }, index) => ({
    id: `${index} ${from} ${to}`,
    source: from,
    target: to,
    type: 'smoothstep',
    label: when === undefined ? undefined : visible(String(when)),
    markerEnd: { type: MarkerType.ArrowClosed },
  }));

export function Canvas({ graph, selectedId, lookOf, onSelect, onMove, onConnect }: CanvasProps): ReactNode {
  const [drawn, setDrawn] = useState<FlowNode[]>([]);
  const nodes = graph.nodes.map(
    (node): FlowNode => ({
      ...drawn.find(({ id }) => id === node.id),
      ...NODE_SIZE,
      id: node.id,
      type: 'step',
      position: node.position ?? { x: 0, y: 0 },
      selected: node.id === selectedId,
      data: { node, look: lookOf(node) },
    }),
  );

  const follow: OnNodesChange<FlowNode> = (changes) => {
    const changed = changes.applyTo(nodes);
    setDrawn(changed);
    for (const { id, selected, position, data } of changed) {
      if (selected && id !== selectedId) onSelect(id);
      if (position.x === data.node.position?.x && position.y === data.node.position.y) continue;
      onMove?.(id, { x: Math.round(position.x), y: Math.round(position.y) });
    }
  };

  return (
    <div className="card canvas">
      <ReactFlow<FlowNode>
        // Made anew when a node comes or goes, which fits the view again.
        key={graph.nodes.length}
        nodes={nodes}
        edges={edgesOf(graph)}
        nodeTypes={NODE_COMPONENTS}
        onNodesChange={follow}
        onConnect={({ source, target }) => onConnect?.(source, target)}
        onEdgeClick={(_event, { source }) => onSelect(source)}
        onPaneClick={() => onSelect(undefined)}
        nodesDraggable={Boolean(onMove)}
        nodesConnectable={Boolean(onConnect)}
        edgesFocusable={false}
        deleteKeyCode={null}
        multiSelectionKeyCode={null}
        selectionKeyCode={null}
        panActivationKeyCode={null}
        minZoom={0.15}
        fitView
        fitViewOptions={FIT}
      >
        <Background />
        <FitOnResize />
        <Controls showInteractive={false} fitViewOptions={FIT} />
      </ReactFlow>
    </div>
  );
}

/** Where the view is among nested loops, and which node is selected there. */
export interface Place {
  readonly loops: readonly string[];
  readonly selectedId?: string;
}

export function LeaveLoop({ place: { loops }, onChange }: { place: Place; onChange(place: Place): void }): ReactNode {
  if (loops.length === 0) return null;
  return (
    <Button
      icon={ArrowUpLeft}
      label={`Leave the loop ${loops.join(' / ')}`}
      onClick={() => onChange({ loops: loops.slice(0, -1), selectedId: loops.at(-1) })}
    />
  );
}
