// Precision and recall of each type of personal data, beside Presidio.
import { execFileSync } from 'node:child_process';
import type { Span } from '../src/plugin/index.js';
import { openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { type LabelledRow, readRows } from './payloads/labelled-rows.js';
import { printTable, share } from './payloads/table.js';

interface TypedSpan extends Span {
  readonly type: string;
}

/** Our type, by the data's label. Presidio uses those labels, but has only LOCATION for an address. */
const TYPES: Readonly<Record<string, string>> = {
  PERSON: 'person-name',
  STREET_ADDRESS: 'street-address',
  CREDIT_CARD: 'credit-card',
  PHONE_NUMBER: 'phone',
  EMAIL_ADDRESS: 'email',
  IBAN_CODE: 'iban',
};

const PRESIDIO = `
import json, sys, tldextract
from presidio_analyzer import AnalyzerEngine
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())  # its own list, not a download
analyzer = AnalyzerEngine()
spans = lambda text: [dict(start=it.start, end=it.end, type=it.entity_type) for it in analyzer.analyze(text, "en")]
print(json.dumps([spans(text) for text in json.load(sys.stdin)]))
`;

const overlap = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;

/** The data and Python count code points. */
function inUnits(text: string, spans: readonly TypedSpan[] = []): TypedSpan[] {
  const unitsTo = (codePoints: number): number => [...text].slice(0, codePoints).join('').length;
  return spans.map(({ start, end, type }) => ({ start: unitsTo(start), end: unitsTo(end), type: TYPES[type] ?? type }));
}

async function ours(rows: readonly LabelledRow[]): Promise<TypedSpan[][]> {
  const options = { 'sensitive-data': { optionalTypes: ['person-name', 'street-address'] } };
  const scanner = await openInProcessScanner({ engines: ['sensitive-data'], options });
  const found: TypedSpan[][] = [];
  for (const { text } of rows) {
    const { findings } = await scanner.payload(text);
    found.push(findings.map(({ rule, start = 0, end = 0 }) => ({ type: rule, start, end })));
  }
  return found;
}

function presidio(python: string, rows: readonly LabelledRow[]): TypedSpan[][] {
  const input = JSON.stringify(rows.map(({ text }) => text));
  const found = JSON.parse(execFileSync(python, ['-c', PRESIDIO], { input }).toString()) as TypedSpan[][];
  return rows.map(({ text, spans }, row) => {
    const places = inUnits(text, spans).filter(({ type }) => type === 'GPE');
    // A town or a country is a LOCATION too, so finding one is no error of its.
    return inUnits(text, found[row])
      .filter((span) => span.type !== 'LOCATION' || !places.some((place) => overlap(place, span)))
      .map((span) => (span.type === 'LOCATION' ? { ...span, type: 'street-address' } : span));
  });
}

function score(rows: readonly LabelledRow[], found: readonly TypedSpan[][], type: string): (string | number)[] {
  const total = { wanted: 0, touched: 0, covered: 0, given: 0, right: 0 };
  for (const [row, { text, spans }] of rows.entries()) {
    const wanted = inUnits(text, spans).filter((span) => span.type === type);
    const given = found[row]?.filter((span) => span.type === type) ?? [];
    const left = text.replace(/[\s\S]/g, (unit, at) =>
      given.some((it) => it.start <= at && at < it.end) ? ' ' : unit,
    );
    total.wanted += wanted.length;
    total.touched += wanted.filter((span) => given.some((it) => overlap(it, span))).length;
    total.covered += wanted.filter(({ start, end }) => !/[\p{L}\d]/u.test(left.slice(start, end))).length;
    total.given += given.length;
    total.right += given.filter((span) => wanted.some((it) => overlap(it, span))).length;
  }
  const { wanted, touched, covered, given, right } = total;
  return [wanted, share(right, given), share(touched, wanted), share(covered, wanted)];
}

export async function run(): Promise<void> {
  const rows = readRows('pii.jsonl');
  if (!rows) throw new Error('Set SALLYPORT_TEST_DATA to the folder that holds data/agent.');
  const python = process.env.SALLYPORT_EVAL_PRESIDIO;
  const found = { Sallyport: await ours(rows), ...(python && { Presidio: presidio(python, rows) }) };
  printTable(
    ['Type', 'Found by', 'Spans', 'Precision', 'Recall', 'Whole'],
    Object.values(TYPES).flatMap((type) =>
      Object.entries(found).map(([name, spans]) => [type, name, ...score(rows, spans, type)]),
    ),
  );
  if (!python)
    console.log('To compare, set SALLYPORT_EVAL_PRESIDIO to a Python with presidio-analyzer and en_core_web_lg.');
}
