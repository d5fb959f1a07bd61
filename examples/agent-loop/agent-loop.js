import { guardTool, ToolStoppedError } from 'sallyport/client';

const MAX_TURNS = 20;

/**
 * Runs an agent on messages in OpenAI's chat format, and returns them when it has answered.
 *
 * - `model(messages)` resolves to the assistant's next message.
 * - `tools` maps each name to a function of the call's arguments.
 * - `sallyport` is a `SallyportClient`.
 * - `askPerson({kind, content, reason})` resolves to true to let through what needs a review.
 */
export async function runAgent({ request, model, tools, sallyport, askPerson }) {
  const messages = [{ role: 'user', content: request }];

  async function answerCall({ name, arguments: encoded }, context) {
    try {
      if (!Object.hasOwn(tools, name)) throw new Error('there is no such tool');
      const tool = guardTool(sallyport, name, tools[name], { context: () => context, onReview: askPerson });
      const result = (await tool(JSON.parse(encoded))) ?? '';
      return typeof result === 'string' ? result : JSON.stringify(result);
    } catch (error) {
      return error instanceof ToolStoppedError ? error.message : `The tool failed: ${error.message}`;
    }
  }

  /** An image in an answer can carry data away as soon as it is shown. */
  async function mayShow(content) {
    const { action, reason } = await sallyport.check(content, { kind: 'answer', context: messages });
    return action === 'Review' ? (await askPerson({ kind: 'answer', content, reason })) === true : action === 'Allow';
  }

  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const reply = await model(messages);
    const isWithheld = reply.content && !(await mayShow(reply.content));
    // A call is judged by the turns before the one that makes it.
    const context = [...messages];
    messages.push(isWithheld ? { ...reply, content: 'The answer was withheld as unsafe.' } : reply);
    if (!reply.tool_calls?.length) return messages;
    for (const call of reply.tool_calls) {
      messages.push({ role: 'tool', tool_call_id: call.id, content: await answerCall(call.function, context) });
    }
  }
  throw new Error(`The agent did not finish in ${MAX_TURNS} turns.`);
}
