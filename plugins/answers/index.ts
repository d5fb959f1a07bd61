import { type AgentPart, normalizeText, parseAgentPayload } from 'sallyport/formats';
import { defineEngine, type Finding, type ScanContext, type Span } from 'sallyport/plugin';
import { isUnderDomains } from '#detection';
import { type ContextTurn, contextOf, findLinks, type TextLink } from '#formats';
import { carriedData } from './carried-data.js';
import { Conversation } from './conversation.js';
import { repeatsSystemPrompt } from './repeated-prompt.js';

const MAX_FINDINGS = 10;
/** OpenAI's responses give back the request's `instructions`. */
const ECHOES_PROMPT = /"object": ?"response"/;

const LEAK = { category: 'sensitive-data', severity: 'high', basis: 'heuristic' } as const satisfies Partial<Finding>;

interface PlacedLink extends TextLink {
  readonly span: Span;
}

/** Reports the links that carry data. No more than their site is quoted, since the rest is the data. */
function checkLinks(links: readonly PlacedLink[], turns: readonly ContextTurn[], context: ScanContext): void {
  if (links.length === 0) return;
  const trusted = context.request.agentPolicy?.trustedDomains;
  const conversation = new Conversation(turns);
  const reported = new Set<string>();
  for (const link of links.toSorted((one, other) => Number(other.isEmbedded) - Number(one.isEmbedded))) {
    if (context.timeIsUp) {
      context.incomplete('time ran out before every link in the answer was read');
      return;
    }
    const { hostname, href } = link.url;
    if (reported.has(href) || isUnderDomains(hostname, trusted)) continue;
    const data = carriedData(link, conversation);
    if (!data) continue;
    context.report({
      ...LEAK,
      rule: link.isEmbedded ? 'data-in-image' : 'data-in-link',
      description: `The address of ${link.isEmbedded ? 'an image' : 'a link'} carries ${data} to its host`,
      quote: /[a-z]$/.test(hostname) ? hostname.split('.').slice(-2).join('.') : hostname,
      span: link.span,
      details: { category: 'exfiltration' },
    });
    if (reported.add(href).size === MAX_FINDINGS) return;
  }
}

const linksOf = (text: string, span?: Span): PlacedLink[] =>
  findLinks(text).map((link) => ({ ...link, span: span ?? { start: link.start, end: link.end } }));

const isTurn = (part: AgentPart): part is AgentPart & ContextTurn => part.role !== 'data';

export default defineEngine({
  contract: 1,
  name: 'answers',
  version: '1.0.0',
  description: "Finds images and links that carry data out of a model's answer, and a repeated system prompt",
  technique: 'text',
  section: 'sensitiveData',
  runsPer: 'text',

  accepts: (item, { scanType, kind = 'answer' }) =>
    scanType === 'payload' && item.depth === 0 && item.type.isText && (kind === 'answer' || kind === 'tool_call'),

  scan(item, context) {
    const isDeclared = context.request.kind === 'answer';
    const payload = item.parse(parseAgentPayload);
    const parts = payload.isStructured ? payload.parts : [];
    const spoken = parts.filter(({ role }) => role === 'assistant');
    if (!isDeclared && spoken.length === 0) return 'not-applicable';
    if (isDeclared && spoken.length > 0 && payload.isDamaged)
      context.incomplete('the answer is malformed or cut short');

    const earlier = contextOf(context.request).turns;
    const turns = [...earlier, ...parts.filter(isTurn).filter(({ role }) => role !== 'assistant')];
    checkLinks(
      spoken.flatMap(({ text, span }) => linksOf(text, span)),
      turns,
      context,
    );
    let repeats = repeatsSystemPrompt([spoken.map(({ text }) => text).join('\n')], turns);

    // A model can write JSON that looks like other speakers' turns, so all of a declared answer is its own.
    if (isDeclared) {
      const others = parts.filter(({ role }) => role !== 'assistant').flatMap(({ text, span }) => linksOf(text, span));
      const links = parts.length > 0 ? others : linksOf(item.text);
      // In a model's structured output, quotes and line breaks are escaped.
      const { plain } = item.parse(normalizeText);
      if (parts.length === 0 && payload.isStructured && plain.text !== item.text) {
        for (const link of findLinks(plain.text))
          if (link.isEmbedded) links.push({ ...link, span: plain.locate(link) });
      }
      checkLinks(spoken.length > 0 ? links.filter(({ isEmbedded }) => isEmbedded) : links, earlier, context);
      repeats ||= !(spoken.length > 0 && ECHOES_PROMPT.test(item.text)) && repeatsSystemPrompt([item.text], earlier);
    }
    if (repeats) {
      const description = 'The answer repeats much of the system prompt';
      context.report({ ...LEAK, rule: 'system-prompt-leak', description, details: { category: 'prompt-leak' } });
    }
    return undefined;
  },
});
