// A workflow as users write it.
import { z } from 'zod';
import { inWords } from '../../base/issue-words.js';
import { nameSchema } from '../../base/validation.js';

const nodeId = z.string().regex(/^[\p{L}\p{N}_-]{1,64}$/u, 'must be up to 64 letters, digits, hyphens and underscores');
const timeoutMs = z.number().min(1);

export const tagsSchema = z.array(z.string().min(1).max(200)).max(50);

export const nodeSchema = z
  .strictObject({
    id: nodeId,
    type: z.string().max(64).describe('GET /api/workflows/node-types lists the types.'),
    name: z.string().max(200).optional().describe('A label, for people.'),
    config: z.record(z.string(), z.unknown()).default({}),
    timeoutMs: timeoutMs.optional().describe('For each attempt. Default 30 seconds; capped at 5 minutes.'),
    retry: z.strictObject({ max_attempts: z.int().min(0).describe('The first included. Capped at 5.') }).optional(),
    position: z.strictObject({ x: z.number(), y: z.number() }).optional().describe('Where an editor draws the node.'),
  })
  .meta({ id: 'WorkflowNode' });
export type NodeDefinition = z.infer<typeof nodeSchema>;

export const edgeSchema = z
  .strictObject({
    from: z.string().max(64),
    to: z.string().max(64),
    when: z
      .union([z.string().max(200), z.boolean(), z.number()])
      .optional()
      .describe('A branch of an `if` or a `switch`, or `error`. Without it, the edge is taken on success.'),
  })
  .meta({ id: 'WorkflowEdge' });
export type EdgeDefinition = z.infer<typeof edgeSchema>;

const fields = {
  name: nameSchema,
  description: z.string().max(2000),
  nodes: z.array(nodeSchema).min(1),
  edges: z.array(edgeSchema),
  timeoutMs: timeoutMs.nullable().describe('For a whole run. Null is 10 minutes, which is also the cap.'),
  enabled: z.boolean(),
  exposed: z.boolean().describe('Whether a publish with one of `tags` starts a run.'),
  tags: tagsSchema,
  alertOnFailure: z.boolean().describe('Whether a triggered run that fails or expires raises an alert.'),
  triggersPerMinute: z.int().min(1).nullable().describe("Null leaves it to the account's plan."),
};

/** What the server adds. It is ignored in a request, so that a workflow can be read, edited and sent back. */
const ADDED_FIELDS = ['id', 'version', 'nodeCount', 'createdAt', 'updatedAt'];

export const withoutAddedFields = (body: object): object =>
  Object.fromEntries(Object.entries(body).filter(([name]) => !ADDED_FIELDS.includes(name)));

export const definitionSchema = z.strictObject({
  ...fields,
  description: fields.description.default(''),
  edges: fields.edges.default([]),
  timeoutMs: fields.timeoutMs.default(null),
  enabled: fields.enabled.default(true),
  exposed: fields.exposed.default(false),
  tags: fields.tags.default([]),
  alertOnFailure: fields.alertOnFailure.default(true),
  triggersPerMinute: fields.triggersPerMinute.default(null),
});
export type Definition = z.infer<typeof definitionSchema>;

export const definitionChangesSchema = z.strictObject(fields).partial();

/** The part of a definition that a run keeps. */
export type Program = Pick<Definition, 'nodes' | 'edges' | 'timeoutMs'>;

export const workflowSchema = z
  .object({
    id: z.string(),
    ...fields,
    version: z.int().describe('Goes up with each change to the name, nodes, edges or timeout.'),
    nodeCount: z.int(),
    createdAt: z.string(),
    updatedAt: z.string(),
  })
  .meta({ id: 'Workflow' });
export type Workflow = z.infer<typeof workflowSchema>;

export const workflowSummarySchema = workflowSchema
  .omit({ nodes: true, edges: true, timeoutMs: true })
  .meta({ id: 'WorkflowSummary' });
export type WorkflowSummary = z.infer<typeof workflowSummarySchema>;

export const problemSchema = z
  .object({
    message: z.string().describe('A whole sentence, which names the node.'),
    nodeId: z.string().optional(),
    field: z.string().optional().describe('Within the node if there is one, as in `config.expression`.'),
  })
  .meta({ id: 'WorkflowProblem' });
export type Problem = z.infer<typeof problemSchema>;

export function problemAt(nodeId: string | undefined, field: string | undefined, text: string): Problem {
  const place = [nodeId === undefined ? '' : `Node "${nodeId}"`, field].filter(Boolean).join(', ');
  return { message: place ? `${place}: ${text}` : text, nodeId, field: field || undefined };
}

/** Each issue as a problem of the innermost node on its path, or else of `owner`. */
export function problemsOf(error: z.ZodError, value: unknown, owner?: string, prefix: string[] = []): Problem[] {
  return error.issues.map((issue) => {
    const { path } = issue;
    let place: { nodeId?: string; path: PropertyKey[] } = { nodeId: owner, path: [...prefix, ...path] };
    let current = value;
    for (const [at, key] of path.entries()) {
      current = (current as Record<PropertyKey, unknown> | undefined)?.[key];
      const id = (current as { id?: unknown } | undefined)?.id;
      if (path[at - 1] === 'nodes' && typeof id === 'string')
        place = { nodeId: id.slice(0, 64), path: path.slice(at + 1) };
    }
    return problemAt(place.nodeId, z.core.toDotPath(place.path), inWords(issue));
  });
}
