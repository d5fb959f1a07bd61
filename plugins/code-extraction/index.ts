import { normalizeText, parseAgentPayload, type TextStep } from 'sallyport/formats';
import { defineEngine, type Finding } from 'sallyport/plugin';
import { type CodeBlock, extractCode } from './extract-code.js';
import { childrenOf, labelOf } from './hand-back.js';
import { findIndicators } from './indicators.js';
import { type CodeContext, judgeBehaviour } from './judge-behaviour.js';

/** Steps that any transport may add. The others are taken to hide something. */
const TRANSPORT_STEPS: readonly TextStep[] = ['json-escapes', 'percent', 'html-entities', 'compatibility-forms'];
/** Each finding costs a masked excerpt, and more of one kind tell nothing new. */
const MAX_FINDINGS_PER_RULE = 10;
const MAX_FINDINGS_PER_INDICATOR = 3;

function* behaviourFindings(block: CodeBlock, label: string, around: CodeContext): Generator<Finding> {
  const { view } = block;
  for (const behaviour of block.behaviours) {
    const via = view.stepsAt(behaviour);
    const isConcealed = via.some((step) => !TRANSPORT_STEPS.includes(step));
    const { severity, excuse } = judgeBehaviour(behaviour, view, isConcealed, around);
    yield {
      rule: behaviour.evidence,
      category: 'code',
      severity,
      basis: 'heuristic',
      description: excuse ? `${behaviour.description} (${excuse})` : behaviour.description,
      evidence: behaviour.evidence,
      quote: { text: view.text, start: behaviour.start, end: behaviour.end },
      span: view.locate(behaviour),
      details: { block: label, pattern: behaviour.id, via: isConcealed ? via : undefined },
    };
  }
}

function* indicatorFindings({ view, start, end }: CodeBlock, label: string): Generator<Finding> {
  for (const match of findIndicators(view.text.slice(start, end))) {
    const { id, severity, description } = match.indicator;
    const range = { start: start + match.start, end: start + match.end };
    yield {
      rule: id,
      category: 'code',
      severity,
      basis: 'heuristic',
      description,
      quote: { text: view.text, ...range },
      span: view.locate(range),
      details: { block: label },
    };
  }
}

export default defineEngine({
  contract: 1,
  name: 'code-extraction',
  version: '1.0.0',
  description: 'Finds code in text, says what it does, and hands it to the other engines.',
  technique: 'text',
  section: 'codeExtraction',
  runsPer: 'text',
  options: {
    trustedHosts: {
      default: [] as readonly string[],
      description: 'Hosts, with their subdomains, from which code may be downloaded and run without a review.',
      perProfile: true,
    },
  },
  accepts: (item, request) => request.scanText && item.type.isText && item.role !== 'code',
  async scan(item, context) {
    const normalized = item.parse(normalizeText);
    if (normalized.incomplete) context.incomplete(normalized.incomplete);
    const blocks = extractCode(item, normalized);
    context.count('blocksFound', blocks.length);

    const trustedHosts = [...context.options.trustedHosts, ...(context.request.agentPolicy?.trustedDomains ?? [])];
    const around = { trustedHosts, calls: () => item.parse(parseAgentPayload).calls };
    const reported = new Map<string, number>();
    const reportUpTo = (limit: number, findings: Iterable<Finding>): void => {
      for (const finding of findings) {
        const key = `${finding.rule} ${finding.severity}`;
        const count = reported.get(key) ?? 0;
        reported.set(key, count + 1);
        if (count < limit) context.report(finding);
      }
    };
    for (const [index, block] of blocks.entries()) {
      if (context.timeIsUp) return;
      const label = labelOf(block, index);
      reportUpTo(MAX_FINDINGS_PER_RULE, behaviourFindings(block, label, around));
      reportUpTo(MAX_FINDINGS_PER_INDICATOR, indicatorFindings(block, label));
    }
    for (const child of childrenOf(blocks)) {
      if (!(await context.child(child))) break;
    }
  },
});
