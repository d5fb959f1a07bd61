// LiteLLM's Generic Guardrail API. Parsing drops the caller's headers, key and identity, which LiteLLM also sends.
import { z } from 'zod';

const object = z.record(z.string(), z.unknown());

const messageSchema = z.object({
  role: z.string(),
  content: z.union([z.string(), z.array(z.union([z.string(), object])), object]).nullish(),
  tool_calls: z.array(object).nullish(),
  tool_call_id: z.string().nullish(),
});

export const guardrailRequestSchema = z
  .object({
    input_type: z.enum(['request', 'response']),
    litellm_call_id: z.string().max(1000).nullish().describe('Ties a response to its request.'),
    texts: z.array(z.string()).nullish(),
    structured_messages: z.array(messageSchema).nullish().describe('They give the texts their roles.'),
    images: z.array(z.string()).nullish(),
    tools: z.array(object).nullish(),
    tool_calls: z.array(object).nullish(),
  })
  .meta({ id: 'GuardrailRequest' });

export const guardrailAnswerSchema = z
  .discriminatedUnion('action', [
    z.object({ action: z.literal('NONE') }),
    z.object({ action: z.literal('BLOCKED'), blocked_reason: z.string() }),
    z.object({ action: z.literal('GUARDRAIL_INTERVENED'), texts: z.array(z.string()) }),
  ])
  .meta({ id: 'GuardrailAnswer' });

export type Message = z.infer<typeof messageSchema>;
export type GuardrailRequest = z.infer<typeof guardrailRequestSchema>;
export type GuardrailAnswer = z.infer<typeof guardrailAnswerSchema>;
