import { z } from 'zod';
import { alertNode } from './alert.js';
import { delayNode } from './delay.js';
import { emailNode } from './email.js';
import { flowCallNode } from './flow-call.js';
import { forEachNode } from './for-each.js';
import { httpRequestNode } from './http-request.js';
import { ifNode } from './if.js';
import { messageSendNode } from './message-send.js';
import { messageWaitNode } from './message-wait.js';
import { CATEGORIES, type NodeType } from './node-type.js';
import { pythonNode } from './python.js';
import { s3GetNode } from './s3-get.js';
import { s3PutNode } from './s3-put.js';
import { scanNode } from './scan.js';
import { snsPublishNode } from './sns-publish.js';
import { sqsSendNode } from './sqs-send.js';
import { stateChangeNode } from './state-change.js';
import { stateGetNode } from './state-get.js';
import { stateUpdateNode } from './state-update.js';
import { switchNode } from './switch.js';
import { transformNode } from './transform.js';

const ALL = [
  transformNode,
  ifNode,
  switchNode,
  pythonNode,
  forEachNode,
  delayNode,
  flowCallNode,
  messageSendNode,
  messageWaitNode,
  stateGetNode,
  stateUpdateNode,
  stateChangeNode,
  alertNode,
  scanNode,
  httpRequestNode,
  emailNode,
  s3PutNode,
  s3GetNode,
  sqsSendNode,
  snsPublishNode,
];

export const NODE_TYPES: ReadonlyMap<string, NodeType> = new Map(ALL.map((type) => [type.type, type]));

export const nodeTypeSchema = z
  .object({
    type: z.string(),
    category: z.enum(CATEGORIES),
    summary: z.string(),
    branches: z.array(z.string()).describe("What its edges' `when` may be."),
    hasOwnBranches: z.boolean().describe('Whether `when` may also be any other text.'),
    config: z
      .record(z.string(), z.unknown())
      .describe(
        'JSON Schema. A `format` is jsonata, python, template, json-template, connection, function or workflow.',
      ),
  })
  .meta({ id: 'NodeType' });

export function describeNodeTypes(): z.infer<typeof nodeTypeSchema>[] {
  return ALL.map(({ type, category, summary, branches = [], config }) => ({
    type,
    category,
    summary,
    branches: [...(branches === 'any' ? ['default'] : branches), 'error'],
    hasOwnBranches: branches === 'any',
    config: z.toJSONSchema(config, { io: 'input', unrepresentable: 'any' }),
  }));
}
