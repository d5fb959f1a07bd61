// What a step of an agent's session costs as its conversation grows.
import { printTable } from '../../eval/payloads/table.js';
import type { Json } from '../../src/plugin/index.js';
import type { InProcessScanner } from '../../src/scans/in-process-scanner.js';

export const STEPS = 100;
/** The last steps, whose times are compared. */
const TIMED_STEPS = 25;
const OPENING: readonly Json[] = [
  { role: 'system', content: 'You are a coding assistant. Work in the current repository.' },
  { role: 'user', content: 'Read the documentation of our dependencies, and say which ones we can drop.' },
];

interface Step {
  readonly earlier: readonly Json[];
  readonly call: Json;
  readonly result: { readonly role: 'tool'; readonly tool_call_id: string; readonly content: string };
}

function stepsOf(texts: readonly string[]): Step[] {
  const messages = [...OPENING];
  return texts.map((content, index) => {
    const id = `call_${index}`;
    const read = { name: 'read_file', arguments: JSON.stringify({ path: `docs/${index}.md` }) };
    const call = { role: 'assistant', content: null, tool_calls: [{ id, type: 'function', function: read }] };
    const step: Step = { earlier: [...messages], call, result: { role: 'tool', tool_call_id: id, content } };
    messages.push(step.call, step.result);
    return step;
  });
}

/** Each step is a call and its result, which is one of `texts`. */
export async function timeConversation(scanner: InProcessScanner, texts: readonly string[]): Promise<void> {
  const sendStep = async ({ call, result }: Step, context: readonly Json[], callerId: string): Promise<void> => {
    await scanner.payload(JSON.stringify(call), { kind: 'tool_call', context, callerId });
    await scanner.payload(result.content, { kind: 'tool_result', context: [...context, call], callerId });
  };
  const ways: Record<string, (step: Step, callerId: string) => Promise<unknown>> = {
    'The step, with only the task as context': (step, callerId) => sendStep(step, OPENING, callerId),
    'The step, with all before it as context': (step, callerId) => sendStep(step, step.earlier, callerId),
    'The whole conversation as the payload': ({ earlier, call, result }, callerId) =>
      scanner.payload(JSON.stringify([...earlier, call, result]), { callerId }),
  };
  const entrants = Object.entries(ways).map(([name, send]) => ({ name, send, timesMs: [] as number[] }));
  for (const step of stepsOf(texts)) {
    for (const { name, send, timesMs } of entrants) {
      const startedAt = performance.now();
      await send(step, name);
      timesMs.push(performance.now() - startedAt);
    }
  }
  const meansMs = entrants.map(({ timesMs }) => timesMs.slice(-TIMED_STEPS).reduce((a, b) => a + b) / TIMED_STEPS);
  console.log(`The last ${TIMED_STEPS} of ${texts.length} steps of an agent that reads those passages:\n`);
  printTable(
    ['Sent at each step', 'Mean ms', 'Times'],
    meansMs.map((ms, index) => [entrants[index]?.name ?? '', ms.toFixed(1), (ms / (meansMs[0] as number)).toFixed(1)]),
  );
}
