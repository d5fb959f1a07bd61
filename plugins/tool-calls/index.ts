import { type AgentPayload, normalizeText, parseAgentPayload, type ToolCall } from 'sallyport/formats';
import { defineEngine, type Item, type ScanContext } from 'sallyport/plugin';
import { findSecrets, isInSourceCode } from '#detection';
import { contextOf, readAgentPayload } from '#formats';
import { Conversation } from './conversation/conversation.js';
import { EarlierSteps, isOwn } from './conversation/earlier-steps.js';
import { type Judgement, judge } from './judge.js';
import { bareScript } from './scripts.js';

/** A name is stored, so anything that is more than a name is left out. */
const TOOL_NAME = /^[\p{L}\p{N}_.:/-]{1,128}$/u;
/** Far more than an excerpt shows, so that the host still knows a secret which the excerpt's end cuts. */
const MAX_QUOTE_CHARACTERS = 4096;
/** Past this many calls in one text, none is taken for a literal. */
const MAX_LITERAL_CALLS = 256;
const MIN_SECRET_CHARACTERS = 4;

/** Calls in base64 or another encoding. */
function concealedCalls(item: Item): ToolCall[] {
  const views = item.parse(normalizeText).views.filter(({ kind }) => kind === 'decoded');
  return views.flatMap((view) =>
    readAgentPayload(view.text).calls.map((call) => ({ ...call, span: view.locate(call.span) })),
  );
}

/** When the caller says that it is a call, a name is proof enough. */
function declaredCalls(text: string): ToolCall[] {
  const { calls, isStructured } = readAgentPayload(`{"tool_call":${text}}`);
  return isStructured ? calls.map((call) => ({ ...call, span: { start: 0, end: text.length } })) : [];
}

/** A command is quoted with its variables filled in, where nothing says any more that a value is a password. */
function withoutSecrets(quote: string, secrets: ReadonlySet<string>): string {
  let masked = quote.slice(0, MAX_QUOTE_CHARACTERS);
  for (const secret of secrets) masked = masked.replaceAll(secret, '[redacted]').slice(0, MAX_QUOTE_CHARACTERS);
  return masked;
}

function secretsIn(scripts: readonly string[]): Set<string> {
  const secrets = scripts.flatMap((text) => findSecrets(text).map(({ start, end }) => text.slice(start, end)));
  return new Set(secrets.filter((secret) => secret.length >= MIN_SECRET_CHARACTERS));
}

function report(call: ToolCall, { matches, scripts }: Judgement, context: ScanContext): void {
  if (matches.size === 0) return;
  const secrets = secretsIn(scripts);
  // Quoting any part of such a call could store the very data that it was sending away.
  const carriesData = [...matches.keys()].some((rule) => rule.effect === 'exfiltration');
  for (const [rule, action] of matches) {
    context.report({
      rule: rule.id,
      category: 'tool-call',
      severity: rule.severity,
      basis: 'heuristic',
      description: rule.reason,
      evidence: rule.evidence,
      quote: carriesData ? undefined : withoutSecrets(action.quote, secrets),
      span: call.span,
      details: { toolName: TOOL_NAME.test(call.name) ? call.name : '(unusual name)', category: rule.effect },
    });
  }
}

/** A broken example in prose, or in what a tool returned, is not a call that anyone is about to run. */
function isAboutToRun(call: ToolCall, payload: AgentPayload): boolean {
  return payload.isStructured && (call.within === 'data' || call.within === 'assistant');
}

/** A call that a program only holds as a value, as a test does, is data. */
function isLiteral(call: ToolCall, text: string, { parts, isStructured }: AgentPayload): boolean {
  if (!isStructured) return isInSourceCode(text, call.span.start);
  // What is found inside a message takes that message's span.
  const part = isOwn(call) ? undefined : parts.find(({ span }) => span.start === call.span.start);
  return (
    part !== undefined && readAgentPayload(part.text).calls.every(({ span }) => isInSourceCode(part.text, span.start))
  );
}

export default defineEngine({
  contract: 1,
  name: 'tool-calls',
  version: '1.0.0',
  description: "Judges what an agent's tool calls would do",
  technique: 'text',
  section: 'toolCallAnalysis',
  runsPer: 'text',

  // A code block's calls have been read in the text around it.
  accepts: (item, request) =>
    request.scanText &&
    item.role !== 'code' &&
    (item.type.isText || (request.kind === 'tool_call' && item.depth === 0)),

  scan(item, context) {
    const { request } = context;
    const isDeclared = request.kind === 'tool_call' && item.depth === 0;
    const payload = item.parse(parseAgentPayload);
    const written = isDeclared && payload.calls.length === 0 ? declaredCalls(item.text) : payload.calls;
    const mayBeData = !isDeclared && written.length <= MAX_LITERAL_CALLS;
    const calls = [
      ...written.filter((call) => !(mayBeData && isLiteral(call, item.text, payload))),
      ...concealedCalls(item),
    ];
    const policy = request.agentPolicy ?? {};
    const steps = new EarlierSteps(contextOf(request));
    context.count('toolCalls', calls.length);
    const mayBeScript =
      request.scanType === 'payload' && item.depth === 0 && (isDeclared || request.kind === undefined);
    const script = calls.length === 0 && mayBeScript ? bareScript(item) : undefined;
    const gaps = new Set<string>();
    if (calls.length === 0 && isDeclared)
      gaps.add('the payload was declared a tool_call, but no call could be read from it');

    let conversation: Conversation | undefined;
    for (const call of script ? [script] : calls) {
      conversation ??= new Conversation(script ? '' : item.text, payload, contextOf(request));
      const around = { policy, steps, conversation: conversation.upTo(call) };
      const judgement = judge(call, around, () => context.timeIsUp, call === script);
      report(call, judgement, context);
      if (context.timeIsUp) return context.incomplete('time ran out before every tool call was judged');
      if (judgement.isCutShort) gaps.add("a tool call's command is too long or too deeply nested to read to its end");
      if (call.isDamaged && (isDeclared || isAboutToRun(call, payload))) {
        gaps.add("a tool call's arguments are malformed, cut short or nested too deeply");
      }
    }
    if (isDeclared && gaps.size === 0 && payload.isDamaged && /^\s*[{[]/.test(item.text)) {
      gaps.add('the payload was declared a tool_call, but its JSON is malformed or cut short');
    }
    for (const gap of gaps) context.incomplete(gap);
  },
});
