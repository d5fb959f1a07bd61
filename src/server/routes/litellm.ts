import { z } from 'zod';
import type { Appliance } from '../../app/appliance.js';
import { MB } from '../../base/units.js';
import { guardrailAnswerSchema, guardrailRequestSchema } from '../litellm/contract.js';
import { Guardrail } from '../litellm/guardrail.js';
import { type Route, route } from '../route.js';
import { callerOf, SCAN_WRITING } from './scans.js';

/** LiteLLM sends each text and image twice. */
const MAX_BODY_BYTES = 64 * MB;

const callIdSchema = z.uuid();

export function litellmRoute(appliance: Appliance): Route {
  const guardrail = new Guardrail(appliance);
  return route({
    ...SCAN_WRITING,
    path: '/beta/litellm_basic_guardrail_api',
    summary: "Check a request or a response for LiteLLM's Generic Guardrail API",
    keyHeader: 'x-api-key',
    body: guardrailRequestSchema,
    maxBodyBytes: MAX_BODY_BYTES,
    answer: guardrailAnswerSchema,
    handle: (call) => {
      // LiteLLM's own clients can choose the id, so only a UUID is stored.
      const requestId = callIdSchema.safeParse(call.body.litellm_call_id).data ?? call.requestId;
      return guardrail.check({ ...callerOf(call, { origin: 'litellm' }), requestId }, call.body, call.signal);
    },
  });
}
