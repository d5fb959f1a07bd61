// What the workflow routes have in common: one write limit, and 422 for a body that is too large, too deep or wrong.
import { measureJson } from '../../../base/json-shape.js';
import { MB, MINUTE_MS } from '../../../base/units.js';
import { MAX_DEFINITION_BYTES, MAX_JSON_DEPTH } from '../../../workflows/limits.js';
import { unprocessable } from '../../../workflows/refusals.js';
import { MAX_JSON_VALUES, parseJson } from '../../body.js';
import type { Route } from '../../route.js';

export const TAG = 'Workflows';

export function parseWorkflowJson(text: string, envelopeLevels = 0): unknown {
  const maxDepth = MAX_JSON_DEPTH + envelopeLevels;
  const { depth, values } = measureJson(text, maxDepth, MAX_JSON_VALUES);
  if (depth > maxDepth) throw unprocessable(`The JSON body nests deeper than the limit of ${MAX_JSON_DEPTH} levels.`);
  if (values > MAX_JSON_VALUES) throw unprocessable(`The JSON body holds more than ${MAX_JSON_VALUES} values.`);
  return parseJson(text);
}

export const bodyOfAtMost = (
  maxBodyBytes: number,
): Pick<Route, 'maxBodyBytes' | 'refuseLargeBody' | 'parseBody' | 'refuseBody'> => ({
  maxBodyBytes,
  refuseLargeBody: () => unprocessable(`The request body is larger than the limit of ${maxBodyBytes / MB} MB.`),
  parseBody: parseWorkflowJson,
  refuseBody: (problem) => unprocessable(problem),
});

const rateLimits: Route['rateLimits'] = ({ account }) => [
  {
    key: `workflow writes ${account.id}`,
    limit: account.plan.workflowWritesPerMinute,
    windowMs: MINUTE_MS,
    what: 'writes a minute to workflows and their resources',
  },
];

export const WRITES = { ...bodyOfAtMost(MAX_DEFINITION_BYTES), rateLimits };
