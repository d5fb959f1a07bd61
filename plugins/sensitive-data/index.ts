import { normalizeText } from 'sallyport/formats';
import { defineEngine, type Finding, SEVERITIES, type Severity } from 'sallyport/plugin';
import { redact } from './redact.js';
import { findSensitiveValues, type SensitiveMatch, type SensitiveValue } from './sensitive-values.js';

type SeverityOverrides = { readonly [typeOrCategory: string]: string };

/** A match this sure has a shape or a checksum behind it, and not only a name. */
const SURE_CONFIDENCE = 0.9;
const CHECKSUM_CONFIDENCE = 0.99;

function severityOf({ type, kind, confidence }: SensitiveMatch, overrides: SeverityOverrides): Severity {
  const chosen = overrides[type] ?? overrides[kind];
  if (chosen) return chosen as Severity;
  // An IBAN is printed on every invoice, and is needed for any payment.
  if (kind === 'contact' || type === 'iban') return 'low';
  if (type === 'private-key') return 'critical';
  return confidence >= SURE_CONFIDENCE ? 'high' : 'medium';
}

function findingFor(example: SensitiveValue, count: number, overrides: SeverityOverrides): Finding {
  const { match, view, span } = example;
  const via = view.stepsAt(match);
  return {
    rule: match.type,
    category: 'sensitive-data',
    severity: severityOf(match, overrides),
    basis: match.confidence >= CHECKSUM_CONFIDENCE ? 'definite' : 'heuristic',
    confidence: match.confidence,
    description: `${match.label} exposed${count > 1 ? ` (${count} of this type)` : ''}`,
    quote: redact(view.text.slice(match.start, match.end), match),
    span,
    details: { category: match.kind, count, via: via.length > 0 ? via : undefined },
  };
}

export default defineEngine({
  contract: 1,
  name: 'sensitive-data',
  version: '1.0.0',
  description: 'Finds credentials, card numbers, IBANs, national ids, email addresses and phone numbers in text.',
  technique: 'text',
  section: 'sensitiveData',
  options: {
    severities: {
      default: {} as SeverityOverrides,
      description: 'The severity to give a type (such as iban) or a category (such as contact) in place of its own.',
      choices: SEVERITIES,
      perProfile: true,
    },
  },
  // Code that was taken out of a text has been read as part of it.
  accepts: (item, request) =>
    request.scanText && item.type.isText && !(item.role === 'code' && item.parent?.type.isText),
  scan(item, context) {
    const normalized = item.parse(normalizeText);
    if (normalized.incomplete) context.incomplete(normalized.incomplete);
    const byType = new Map<string, { example: SensitiveValue; count: number }>();
    for (const value of findSensitiveValues(normalized)) {
      const tally = byType.get(value.match.type) ?? { example: value, count: 0 };
      if (value.match.confidence > tally.example.match.confidence) tally.example = value;
      tally.count++;
      byType.set(value.match.type, tally);
    }
    for (const { example, count } of byType.values()) {
      context.report(findingFor(example, count, context.options.severities));
    }
  },
});
