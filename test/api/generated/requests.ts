// From an operation's schemas to requests: well formed, or spoiled in one of the ways that clients spoil them.
import fc, { type Arbitrary } from 'fast-check';
import { alternativesOf, type Operation, type Schema } from './operations.js';
import { CLIP, KINDS_BY_FIELD, SAMPLES_BY_FIELD } from './tenant.js';

/** JSON text that JSON.stringify would never write. */
class Raw {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** Stands for an id of that kind, which is chosen when the request is sent. */
export const REFERENCE = /@@(\w+)@@/g;
const OBJECT_KEYS = ['__proto__', 'constructor', 'toString', 'hasOwnProperty', 'toJSON', 'then', 'length'];

const ODD_TEXTS = [
  ...OBJECT_KEYS,
  ...[
    '',
    ' ',
    '\0',
    'a\0b',
    '\ud800',
    'a\udfff',
    '\ufeff',
    '\uffff',
    '\u202e',
    '\u{1f600}',
    'İß',
    'a\r\nb: c',
    '\u2028',
  ],
  ...[
    '%',
    '_',
    '\\',
    '"',
    "' OR '",
    '$.[',
    '$&',
    '*',
    '(',
    '.',
    '..',
    '../..',
    ':::',
    'a:b:entity:c',
    '{{',
    '{{ $x( }}',
  ],
  ...[
    '0',
    '-1',
    '1e999',
    'NaN',
    '9007199254740993',
    'null',
    'true',
    'http://',
    'https://[',
    'http://a:99999',
    'file:///',
  ],
  ...[
    '2026-02-30',
    '0000-01-01',
    '9999-12-31T23:59:59.999-23:59',
    '+275760-09-13T00:00:00Z',
    '::/129',
    'x'.repeat(5000),
  ],
];
const ODD_JSON = [
  ...['null', 'true', '0', '-0', '-1', '0.5', '1e999', '-1e999', '1e-999', '1e308', '2147483648', '8640000000000001'],
  ...['9007199254740991', '9223372036854775808', '9'.repeat(400), '[]', '{}', '[null]', '[[]]', '{"":null}'],
  ...OBJECT_KEYS.flatMap((key) => [`{"${key}":{"polluted":1}}`, `{"${key}":null}`]),
  ...[55, 63, 3000].flatMap((depth) => [
    '['.repeat(depth) + ']'.repeat(depth),
    `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`,
  ]),
  `[${'0,'.repeat(40_000)}0]`,
];
const ODD_IN_URL = [
  '%',
  '%zz',
  '%00',
  '%C0%80',
  '%ED%A0%80',
  '%E0%A4%A',
  '%2F',
  '%2e%2e',
  '%0d%0a',
  '%25',
  '+',
  ';',
  '-1',
];
const ODD_QUERIES = ['__proto__[a]=1', 'limit=1&limit=2', 'page[]=1', '=', '&&', '%=%', 'a=1&'.repeat(1500)];
const ODD_HEADERS: Record<string, string>[] = [
  ...['', 'text/plain', 'application/json; charset=utf-16', 'application/x-www-form-urlencoded', ';;'].map((type) => ({
    'content-type': type,
  })),
  ...['', '; boundary=', '; boundary="', '; boundary=other'].map((rest) => ({
    'content-type': `multipart/form-data${rest}`,
  })),
  ...['bytes=-0', 'bytes=9e99-', 'bytes=0-0,-1', 'bytes=999999999-'].map((range) => ({ range })),
  ...['Bearer', 'Basic \xff', 'Bearer \xe9'].map((authorization) => ({ authorization })),
  { authorization: '', cookie: 'sallyport_session=%; =;', 'x-csrf-token': '\xff' },
  { 'content-encoding': 'gzip' },
  { 'x-request-id': '\xff"', accept: '\xff', origin: 'null', 'x-forwarded-for': '[,::%,\xff', 'x-forwarded-host': ',' },
  { 'if-match': '"x"', 'if-modified-since': 'never' },
];
const FILES = ['', 'Hello', '\0', 'rule a { condition: false }', 'PK\x03\x04', 'GIF89a', '--cut'].map((text) =>
  Buffer.from(text),
);

const pick = <Value>(values: readonly Value[]) => fc.constantFrom(...values);
const mostly = <Usual, Rare>(usual: Arbitrary<Usual>, rare: Arbitrary<Rare>, weight = 5) =>
  fc.oneof({ arbitrary: usual, weight }, rare);

const oddValue = fc.oneof(
  pick(ODD_TEXTS),
  pick(ODD_JSON).map((text) => new Raw(text)),
);
const anyJson = fc.oneof(fc.jsonValue({ maxDepth: 2 }), oddValue);
const word = fc.stringMatching(/^[a-z][a-z0-9]{2,9}$/);

function textFor({ format, minLength = 0, maxLength = 300 }: Schema): Arbitrary<unknown> {
  const dates = fc.date({ min: new Date('0000-01-01'), max: new Date('9999-12-31'), noInvalidDate: true });
  if (format?.startsWith('date')) return dates.map((date) => date.toISOString().slice(0, format === 'date' ? 10 : 24));
  if (format === 'binary') return pick([...FILES, CLIP]);
  const odd = fc.oneof(
    pick(ODD_TEXTS),
    fc.string({ unit: 'binary' }),
    fc.constant('é'.repeat(Math.min(maxLength, 70_000))),
  );
  return mostly(
    word.map((text) => text.padEnd(minLength, 'x')),
    odd,
  );
}

function numberFor({ type, minimum, exclusiveMinimum = -1, maximum = Number.MAX_SAFE_INTEGER }: Schema) {
  const least = minimum ?? exclusiveMinimum + 1;
  const small = fc.nat(3).map((step) => Math.min(maximum, Math.max(least, 0) + step));
  return mostly(small, pick(type === 'number' ? [least, maximum, least + 0.5, 1e308] : [least, maximum]), 2);
}

function objectFor({ properties, required = [], additionalProperties = {} }: Schema): Arbitrary<unknown> {
  if (!properties)
    return fc.dictionary(mostly(word, pick(ODD_TEXTS), 2), valueFor(additionalProperties), { maxKeys: 2 });
  const fields = Object.entries<Schema>(properties).map(([name, schema]) => {
    const value = valueFor(schema, name);
    // The more fields, the fewer of them, or nearly every request would be refused for one.
    const absent = { arbitrary: fc.constant(undefined), weight: Math.ceil(Object.keys(properties).length / 5) };
    return [name, required.includes(name) ? value : fc.oneof(absent, value)];
  });
  return fc.record(Object.fromEntries(fields));
}

function plainValueFor(schema: Schema, field: string): Arbitrary<unknown> {
  const { type, items = {}, minItems = 0 } = schema;
  if ('const' in schema || schema.enum) return pick(schema.enum ?? [schema.const]);
  if (type === 'null') return fc.constant(null);
  if (type === 'boolean') return fc.boolean();
  if (type === 'integer' || type === 'number') return numberFor(schema);
  if (type === 'array') return fc.array(valueFor(items, field), { minLength: minItems, maxLength: minItems + 1 });
  if (type === 'object') return objectFor(schema);
  const general = type === 'string' ? textFor(schema) : anyJson;
  const known = KINDS_BY_FIELD[field]?.map((kind) => `@@${kind}@@`) ?? SAMPLES_BY_FIELD[field];
  return known && !schema.format?.startsWith('date') ? mostly(pick(known), general) : general;
}

function valueFor(schema: Schema, field = ''): Arbitrary<unknown> {
  return fc.oneof(...alternativesOf(schema).map((one) => plainValueFor(one, field)));
}

const hasMembers = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !(value instanceof Raw) && !Buffer.isBuffer(value);

/** Follows `turns` down into the value, and puts `odd` where they end. */
function spoil(value: unknown, [turn, ...turns]: number[], odd: unknown): unknown {
  if (turn === undefined || !hasMembers(value)) return odd;
  const keys = Object.keys(value);
  const key =
    keys[turn % (keys.length + 1)] ?? (Array.isArray(value) ? keys.length : OBJECT_KEYS[turn % OBJECT_KEYS.length]!);
  const changed = spoil(Object.hasOwn(value, key) ? value[key] : undefined, turns, odd);
  return Array.isArray(value) ? Object.assign([...value], { [key]: changed }) : { ...value, [key]: changed };
}

const givenIn = (value: unknown) =>
  hasMembers(value) ? Object.entries(value).filter(([, it]) => it !== undefined) : [];

function jsonOf(value: unknown): string {
  if (value instanceof Raw) return value.text;
  if (Array.isArray(value)) return `[${value.map(jsonOf).join()}]`;
  if (!hasMembers(value)) return JSON.stringify(value ?? null);
  return `{${givenIn(value)
    .map(([key, it]) => `${JSON.stringify(key)}:${jsonOf(it)}`)
    .join()}}`;
}

const textOf = (value: unknown) => (typeof value === 'string' ? value : jsonOf(value));
/** As bytes in Latin-1, so that references can still be found in a body that is no text. */
const bytesOf = (value: unknown) => (Buffer.isBuffer(value) ? value : Buffer.from(textOf(value))).toString('latin1');
const escaped = (value: unknown) =>
  encodeURIComponent(Buffer.from(textOf(value).slice(0, 1000)).toString()).replaceAll('%40', '@');

function formOf(fields: unknown, fileName: string) {
  const parts = givenIn(fields).map(([name, value]) => {
    const named = name === 'file' ? `; filename="${bytesOf(fileName)}"` : '';
    return `--cut\r\nContent-Disposition: form-data; name="${name}"${named}\r\n\r\n${bytesOf(value)}\r\n`;
  });
  return `${parts.join('')}--cut--\r\n`;
}

export interface GeneratedRequest {
  method: string;
  /** Undefined for the id of a record that exists. */
  id: string | undefined;
  query: string;
  headers: Record<string, string>;
  body: string | undefined;
}

export function requestsFor({ method, query, body, isForm, template }: Operation): Arbitrary<GeneratedRequest> {
  const faults = ['header', 'verb', 'query text', ...(template.includes('{') ? ['id', 'id'] : [])];
  if (Object.keys(query.properties).length > 0) faults.push('query', 'query', 'query');
  if (body) faults.push('body', 'body', 'body', 'body', 'body', 'cut', 'bytes');
  const choices = fc.record({
    fault: fc.oneof(fc.constant('none'), pick(faults)),
    parameters: valueFor(query),
    fields: body ? valueFor(body) : fc.constant(undefined),
    fileName: mostly(word, pick(ODD_TEXTS), 2),
    odd: oddValue,
    turns: fc.array(fc.nat(1000), { minLength: 1, maxLength: 5 }),
    inUrl: fc.oneof(pick(ODD_IN_URL), pick(ODD_TEXTS).map(escaped), fc.uuid()),
    oddQuery: pick(ODD_QUERIES),
    header: pick(ODD_HEADERS),
    noise: fc.uint8Array(),
  });
  return choices.map(({ fault, parameters, fields, fileName, odd, turns, inUrl, oddQuery, header, noise }) => {
    const pairs = givenIn(fault === 'query' ? spoil(parameters, turns, odd) : parameters);
    const queries = pairs.map(([name, value]) => `${name}=${escaped(value)}`);
    if (fault === 'query text') queries.push(oddQuery, `${pairs[0]?.[0]}=${inUrl}`);
    const sent = fault === 'body' ? spoil(fields, turns[0]! % 8 === 0 ? [] : turns, odd) : fields;
    let text = body && (isForm ? formOf(sent, fileName) : bytesOf(new Raw(jsonOf(sent))));
    if (fault === 'cut') text = text!.slice(0, turns[0]! % text!.length);
    if (fault === 'bytes') text = bytesOf(Buffer.from(noise));
    const type = isForm ? 'multipart/form-data; boundary=cut' : 'application/json';
    return {
      method: fault === 'verb' ? (method === 'GET' ? 'HEAD' : 'OPTIONS') : method,
      id: fault === 'id' ? inUrl : undefined,
      query: queries.join('&'),
      headers: { 'content-type': type, ...(fault === 'header' && header) },
      body: text,
    };
  });
}
