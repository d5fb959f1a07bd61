import { type Content, normalizeText, parseAgentPayload } from 'sallyport/formats';
import { defineEngine, type Finding, type ScanContext, SEVERITIES, type Severity } from 'sallyport/plugin';
import { locateParts } from '#detection';
import { maskedExample } from './masked-example.js';
import {
  canonicalOf,
  findSensitiveValues,
  findTaggedValues,
  findWeakValues,
  type SensitiveMatch,
  type SensitiveValue,
} from './sensitive-values.js';
import { TAGGED_TYPES, Tagger } from './tagger.js';

type SeverityOverrides = { readonly [typeOrCategory: string]: string };
type Context = ScanContext<{ readonly severities: SeverityOverrides; readonly unredacted: readonly string[] }>;

/** A match this sure has a shape or a checksum behind it, and not only a name. */
const SURE_CONFIDENCE = 0.9;
const CHECKSUM_CONFIDENCE = 0.99;

/** An IBAN is printed on every invoice, and a token is in the links of most mail. */
const EVERYDAY_TYPES = new Set(['email', 'phone', 'iban', 'link-token', 'login-password', ...TAGGED_TYPES]);
const LOGIN_TOOL = /log_?in|log_?on|sign_?in|authenticat/i;
const MAX_LOGIN_CALLS = 64;
/** The host lists no more of one rule. */
const MAX_FINDINGS_PER_TYPE = 100;

function severityOf({ type, kind, confidence }: SensitiveMatch, overrides: SeverityOverrides): Severity {
  const chosen = overrides[type] ?? overrides[kind];
  if (chosen) return chosen as Severity;
  if (EVERYDAY_TYPES.has(type)) return 'low';
  if (type === 'private-key') return 'critical';
  return confidence >= SURE_CONFIDENCE ? 'high' : 'medium';
}

/** A password that is handed to a tool for logging in is being used, not exposed. */
function markLogins(values: SensitiveValue[], item: Content): SensitiveValue[] {
  if (!values.some(({ match }) => match.type === 'password')) return values;
  const logins = item
    .parse(parseAgentPayload)
    .calls.filter(({ name }) => LOGIN_TOOL.test(name))
    .slice(0, MAX_LOGIN_CALLS);
  return values.map((value) => {
    const { match, span } = value;
    if (match.kind !== 'credential' || match.type !== 'password') return value;
    const isLogin = logins.some((call) => call.span.start <= span.start && span.end <= call.span.end);
    return isLogin ? { ...value, match: { ...match, type: 'login-password', label: 'Password for a login' } } : value;
  });
}

function findingFor(value: SensitiveValue, count: number, overrides: SeverityOverrides): Finding {
  const { text, match, view, span } = value;
  const via = view.stepsAt(match);
  return {
    rule: match.type,
    category: 'sensitive-data',
    severity: severityOf(match, overrides),
    basis: match.kind === 'personal' ? 'model' : match.confidence >= CHECKSUM_CONFIDENCE ? 'definite' : 'heuristic',
    confidence: match.confidence,
    description: `${match.label} in the text${count > 1 ? ` (${count} of this type)` : ''}`,
    quote: maskedExample(text, match),
    span,
    details: { category: match.kind, count, via: via.length > 0 ? via : undefined },
  };
}

function redact(value: SensitiveValue, context: Context): void {
  const { text, match, view } = value;
  const { unredacted } = context.options;
  if (!context.request.redact || unredacted.includes(match.type) || unredacted.includes(match.kind))
    context.redact(text);
  else context.redact(text, { type: match.type, spans: locateParts(view, match), canonical: canonicalOf(value) });
}

/** Redacts every value, and reports the surest of each type. */
function record(values: readonly SensitiveValue[], context: Context): void {
  const byType = new Map<string, SensitiveValue[]>();
  for (const value of values) {
    redact(value, context);
    if (!byType.get(value.match.type)?.push(value)) byType.set(value.match.type, [value]);
  }
  for (const [type, ofType] of byType) {
    ofType.sort((a, b) => b.match.confidence - a.match.confidence || a.span.start - b.span.start);
    for (const value of ofType.slice(0, MAX_FINDINGS_PER_TYPE)) {
      context.report(findingFor(value, ofType.length, context.options.severities));
    }
    const unlisted = ofType.length - MAX_FINDINGS_PER_TYPE;
    if (unlisted > 0) context.note(`${unlisted} more values of the type ${type} are not listed.`);
  }
}

/** Opened by the first scan on this thread that needs it. */
let tagger: Promise<Tagger> | undefined;

export default defineEngine({
  contract: 1,
  name: 'sensitive-data',
  version: '1.0.0',
  description:
    'Finds credentials, card numbers, IBANs, national ids, contact details and, on request, names and addresses.',
  technique: 'text',
  section: 'sensitiveData',
  runsPer: 'text',
  options: {
    optionalTypes: {
      default: [] as readonly string[],
      description: 'Types to find as well. They need a model, which makes a long text much slower to scan.',
      choices: TAGGED_TYPES,
      perProfile: true,
    },
    severities: {
      default: {} as SeverityOverrides,
      description: 'The severity to give a type (such as iban) or a category (such as contact) in place of its own.',
      choices: SEVERITIES,
      perProfile: true,
    },
    unredacted: {
      default: [] as readonly string[],
      description: 'Types (such as email) or categories (such as contact) that stay in redactedPayload.',
      perProfile: true,
    },
  },
  // Code that was taken out of a text has been read as part of it.
  accepts: (item, request) =>
    request.scanText && item.type.isText && !(item.role === 'code' && item.parent?.type.isText),
  scan(item, context) {
    const normalized = item.parse(normalizeText);
    if (normalized.incomplete) context.incomplete(normalized.incomplete);
    const { optionalTypes } = context.options;
    const values = markLogins(findSensitiveValues(normalized), item);
    record(values, context);
    if (context.request.redact) for (const value of findWeakValues(normalized)) redact(value, context);
    if (optionalTypes.length === 0) return undefined;
    return (async () => {
      tagger ??= Tagger.open();
      const tagged = await findTaggedValues(normalized, values, await tagger, () => context.timeIsUp);
      record(
        tagged.filter(({ match }) => optionalTypes.includes(match.type)),
        context,
      );
    })();
  },
});
