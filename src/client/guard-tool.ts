import { messageOf } from '../base/errors.js';
import { type Decision, type PayloadRequest, type SallyportClient, stopNotice, toolResultOf } from './client.js';

export interface ToolReview extends Decision {
  readonly tool: string;
  readonly kind: 'tool_call' | 'tool_result';
  /** The arguments, the result or the error's message. */
  readonly content: unknown;
}

export interface GuardToolOptions {
  /** Gives the conversation so far, which shows whether a call was asked for. */
  readonly context?: () => PayloadRequest['context'];
  /** Asks a person, and gives true to go on. Without it, a Review stops the call or the result. */
  readonly onReview?: (review: ToolReview) => boolean | Promise<boolean>;
}

/** Its message is written for the model, and quotes nothing that was stopped. */
export class ToolStoppedError extends Error {
  override readonly name = 'ToolStoppedError';
  readonly #decision: Decision;

  constructor(
    readonly kind: ToolReview['kind'],
    decision: Decision,
  ) {
    super(stopNotice(kind === 'tool_call' ? 'call' : 'result', decision.reason));
    this.#decision = decision;
  }

  /** A getter, so that a framework which serialises the error does not hand the findings to the model. */
  get decision(): Decision {
    return this.#decision;
  }
}

/**
 * Wraps a tool so that its call is checked before it runs, and its result or error before it returns. The first
 * parameter holds the call's arguments, and the others pass through. What is stopped throws a `ToolStoppedError`.
 */
export function guardTool<Parameters extends unknown[], Result>(
  client: SallyportClient,
  name: string,
  tool: (...parameters: Parameters) => Result,
  { context, onReview }: GuardToolOptions = {},
): (...parameters: Parameters) => Promise<Awaited<Result>> {
  async function admit(kind: ToolReview['kind'], content: unknown): Promise<void> {
    const decision =
      kind === 'tool_call'
        ? await client.check({ name, arguments: content ?? {} }, { kind, context: context?.() })
        : await client.check(toolResultOf(content), { kind });
    if (decision.action === 'Allow') return;
    if (decision.action === 'Review' && (await onReview?.({ ...decision, tool: name, kind, content })) === true) return;
    throw new ToolStoppedError(kind, decision);
  }

  return async (...parameters): Promise<Awaited<Result>> => {
    await admit('tool_call', parameters[0]);
    let result: Awaited<Result>;
    try {
      result = await tool(...parameters);
    } catch (error) {
      await admit('tool_result', messageOf(error));
      throw error;
    }
    if (isOpaque(result)) {
      const reason = 'It could not be scanned: the tool gave a stream, bytes or a collection, and not text or JSON.';
      throw new ToolStoppedError('tool_result', { action: 'Block', reason });
    }
    if (result !== undefined) await admit('tool_result', result);
    return result;
  };
}

/** JSON would hide what these hold, and the scan would find nothing. */
function isOpaque(value: unknown): boolean {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return false;
  return Symbol.asyncIterator in value || Symbol.iterator in value || 'arrayBuffer' in value;
}
