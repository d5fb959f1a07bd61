// The fields by which nodes refer to an account's other records.
import type { NodeDefinition } from './definition.js';

/** A field of one name means the same on every type of node. */
const KINDS_BY_FIELD = {
  connection: 'connection',
  function: 'function',
  workflowId: 'workflow',
  profileId: 'profile',
  entity: 'entity',
  dest: 'entity',
} as const;

export type RecordKind = (typeof KINDS_BY_FIELD)[keyof typeof KINDS_BY_FIELD];

export interface Reference {
  readonly nodeId: string;
  readonly field: string;
  readonly kind: RecordKind | 'configuration';
  /** Or an id, as the node spells it. */
  readonly name: string;
}

/** Not those of a loop's body, nor a field that is filled in as the node runs. */
export function referencesOf({ id: nodeId, config }: NodeDefinition): (Reference & { kind: RecordKind })[] {
  return Object.entries(KINDS_BY_FIELD).flatMap(([field, kind]) => {
    const name = config[field];
    return typeof name === 'string' && !(kind === 'entity' && name.includes('{{'))
      ? [{ nodeId, field, kind, name }]
      : [];
  });
}

/** Valid nodes, loop bodies included, with each reference spelt anew. */
export function respell(
  nodes: readonly NodeDefinition[],
  spell: (kind: RecordKind, name: string) => string,
): NodeDefinition[] {
  return nodes.map((node) => {
    // A body is stored as it was written, without defaults.
    if (!node.config) return node;
    const fields = referencesOf(node).map(({ field, kind, name }) => [field, spell(kind, name)]);
    const body = node.type === 'forEach' && { nodes: respell(node.config.nodes as NodeDefinition[], spell) };
    return { ...node, config: { ...node.config, ...Object.fromEntries(fields), ...body } };
  });
}
