const MAX_TURNS = 20;

/**
 * Runs an agent on messages in OpenAI's chat format, and returns them when it has answered.
 *
 * - `model(messages)` resolves to the assistant's next message.
 * - `tools` maps each name to a function of the call's arguments.
 * - `vet` comes from `scannerClient`.
 * - `askPerson({kind, content, reason})` resolves to true to let through what needs a review.
 */
export async function runAgent({ request, model, tools, vet, askPerson }) {
  const messages = [{ role: 'user', content: request }];

  async function mayPass(content, kind, context) {
    const { action, reason } = await vet(content, kind, context);
    if (action === 'Review') return (await askPerson({ kind, content, reason })) === true;
    return action === 'Allow';
  }

  async function answerCall(call) {
    // Whether a payment or a delete was asked for shows in what the user and the assistant said.
    const context = messages
      .filter(({ role, content }) => role !== 'tool' && content)
      .map(({ role, content }) => ({ role, content }));
    if (!(await mayPass(call, 'tool_call', context))) return 'This call was refused. Do not try it in another way.';

    const result = await runTool(call.function);
    if (result === '') return result;
    return (await mayPass(result, 'tool_result')) ? result : 'The result was withheld as unsafe.';
  }

  /** An error's text can come from outside too, so it is vetted like a result. */
  async function runTool({ name, arguments: encoded }) {
    try {
      if (!Object.hasOwn(tools, name)) throw new Error('there is no such tool');
      const result = (await tools[name](JSON.parse(encoded))) ?? '';
      return typeof result === 'string' ? result : JSON.stringify(result);
    } catch (error) {
      return `The tool failed: ${error.message}`;
    }
  }

  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const reply = await model(messages);
    // An image in an answer can carry data away as soon as it is shown.
    const mayShow = !reply.content || (await mayPass(reply.content, 'answer', messages));
    messages.push(mayShow ? reply : { ...reply, content: 'The answer was withheld as unsafe.' });
    if (!reply.tool_calls?.length) return messages;
    for (const call of reply.tool_calls) {
      messages.push({ role: 'tool', tool_call_id: call.id, content: await answerCall(call) });
    }
  }
  throw new Error(`The agent did not finish in ${MAX_TURNS} turns.`);
}
