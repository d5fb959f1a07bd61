import { generateKeyPairSync } from 'node:crypto';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findSecrets, identifySecrets } from '#detection';
import {
  fill,
  LOOKALIKE_TEMPLATES,
  OTHER_TEMPLATES,
  seededRandom,
  VENDOR_TEMPLATES,
} from '../../eval/payloads/secret-samples.js';
import { NATIONAL_ID_SCHEMES } from '../../src/detection/secrets/national-id-schemes.js';
import { VENDOR_SHAPES } from '../../src/detection/secrets/vendor-shapes.js';
import { mutationsOf } from '../support/mutations.js';
import { testScanner } from '../support/scanner.js';

const scanner = await testScanner({ engines: ['sensitive-data'] });
const make = (template: string) => fill(seededRandom(7), template);
const typesIn = (text: string) => identifySecrets(text).map(({ type }) => type);
const base64 = (text: string) => Buffer.from(text).toString('base64');
const TOKEN = make('ghp_<a36>');
const CARD = ['4539', '1488', '0343', '6467'];
const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
const PEM = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();

describe('a made-up value', () => {
  const manual = (code: string) => `# A library\n\n## Usage\n\n\`\`\`js\n${code}\n\`\`\`\n`;

  it.each([
    "password: 'secret123'",
    'var password = "1234567890";',
    "const pass = 'pa$$word'",
    "password: 'MySuperSecret1!'",
    `password: '${base64('not my real password')}'`,
    'botToken: "123456:ABC-DEF1234ghIkl-zyx57W2v1u123ew11"',
    `card = "4${'1'.repeat(15)}"`,
  ])('such as %s is an example only in a manual', (code) => {
    expect(typesIn(manual(code))).toEqual([]);
    expect(typesIn(JSON.stringify({ readme: manual(code) }))).toEqual([]);
    expect(typesIn(code)).toHaveLength(1);
    expect(typesIn(`Why does this fail?\n\`\`\`\n${code}\n\`\`\``)).toHaveLength(1);
  });

  it.each([
    "password: 'Summer2024!'",
    "password: '<a15>7'",
    'token = "ghp_<a36>"',
    'DB_PASSWORD=Admin123!',
    'DB_PASSWORD=P@ssw0rd123',
    'psql postgres://app:Qwerty123@db.corp.net/app',
    'DB_PASSWORD=Kx7<a5>123456',
    'ghp_<a15>AbcDef<a15>',
    `xoxb-${'123456789012-'.repeat(2)}<a24>`,
    `Authorization: Basic ${base64('bob@example.com:Tr0ub4dor9')}`,
  ])('is not %s, even there', (code) => {
    expect(typesIn(manual(make(code)))).toHaveLength(1);
  });
});

describe('credentials', () => {
  it.each(VENDOR_SHAPES)('knows a $type, to its last character', ({ type }) => {
    const text = `Use ${make(VENDOR_TEMPLATES.get(type)!)} now.`;
    expect(identifySecrets(text)).toMatchObject([{ type, end: text.length - ' now.'.length }]);
  });

  it.each(Object.values(OTHER_TEMPLATES).flat())('finds %j', (template) => {
    expect(identifySecrets(make(template))).toHaveLength(1);
  });

  it.each([
    'password:\n  <a15>7',
    '| api_key | <a32> |',
    'Staff export\n\nname;password\n"Lovelace; Ada";<a15>7\n',
    '| User | Password |\n|---|---|\n| ada | `<a15>7` |\n',
    'user,password\r\nada,<a15>7\r\n',
    '{"name": "API_KEY", "value": "<a32>"}',
    'API_KEY_BILLING=<a32>',
    'client.setApiKey("<a32>")',
    'JWT_SECRET=supersecret123',
    'The password is "sunflower"',
    'Cookie: sessionid=<l32>',
    'docker login -u ada -p <a15>7 registry.example',
    "get(url, auth=('ada', '<a15>7'))",
    'The creds are ada:<a15>7',
    'sqlcmd -S db -U sa -P <a15>7',
    'variable "db_password" {\n  default = "<a15>7"\n}',
    'https://mainnet.infura.io/v3/<h32>',
    'GH_PAT: <h40>',
    'user: ada / pw: aB<a15>7',
    'The password for the staging box: <a15>7',
    '/weather?appid=<h32>&q=Oslo',
    'passphrase = "plum orbit ladder nine"',
    'Seed phrase: cabin cable cactus cage cake call calm camera camp canal cancel candy',
    'jdbc:oracle:thin:ada/<a15>7@db:1521/shop',
    'git clone https://<h40>@git.example/a.git',
  ])('finds %j by its name', (template) => {
    expect(identifySecrets(make(template))).toHaveLength(1);
  });

  it.each([
    'password_file: /run/db1.txt',
    'password_hash = <h64>',
    '"sessionId": "<a32>"',
    'The password is base64-encoded.',
    'password: required|min:8',
    '{"order_no": 4539148803436467}',
    ...LOOKALIKE_TEMPLATES,
    'I forgot my password yesterday, and the password is wrong again.',
    'password = request.form["password"]',
    'password: string;',
    'password_changed_at: 2024-05-01T10:22:31Z',
    '"password": "must be at least 8 characters"',
    '"password": "Saisir votre code secret"',
    'const token = generateSessionToken2(user);',
    '"password": "Passwort eingeben"',
    'secretName: database-credentials-v2',
    'ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx',
    'sk-proj-your-project-key-goes-right-here',
    'postgres://user:password@localhost/db',
    'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) parse(pem);',
  ])('passes %s', (template) => {
    expect(typesIn(make(template))).toEqual([]);
  });

  it('reports a bad checksum with less confidence', () => {
    const body = make('<a30>');
    const digits = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
    const check = [5, 4, 3, 2, 1, 0].map((place) => digits[Math.floor(crc32(body) / 62 ** place) % 62]).join('');
    expect(identifySecrets(`ghp_${body}${check}`)).toMatchObject([{ type: 'github-token', confidence: 0.99 }]);
    expect(identifySecrets(`token: ghp_${body}AAAAAB`)).toMatchObject([{ type: 'github-token', confidence: 0.5 }]);
  });

  it.each([
    ['a file', PEM],
    ['CRLF', PEM.replaceAll('\n', '\r\n')],
    ['JSON', JSON.stringify({ private_key: PEM })],
    ['one line', PEM.replaceAll('\n', ' ')],
    ['a quoted mail', PEM.replaceAll('\n', '\n> ')],
    ['source code', PEM.replaceAll('\n', '\\n" +\n    "')],
  ])('covers a whole private key in %s', (_form, text) => {
    expect(identifySecrets(text)).toMatchObject([{ type: 'private-key', end: text.lastIndexOf('KEY-----') + 8 }]);
  });
});

describe('credentials that are made to be shared', () => {
  const actionFor = async (template) => (await scanner.payload(make(template))).safetyScore.recommendedAction;
  const SEALED = 'kind: SealedSecret\nspec:\n  encryptedData:\n    password: AgB<a29>\n    API_KEY: <b120>\n';
  const ZOOM = 'Join at https://us02web.zoom.us/j/8<d10>?pwd=<a30>.1';
  const S3 = 'https://b.s3.amazonaws.com/a?X-Amz-Credential=AKIA<U16>%2F2026&X-Amz-Signature=<h64>';
  const SAS = 'https://a.blob.core.windows.net/c/a.png?sv=2024-08-04&sig=<a43>%3D';

  it.each([
    SEALED,
    JSON.stringify({ stdout: SEALED }),
    '{"spec": {"encryptedData": {"token": "Ag<b90>"}}}',
    'password: AgB<b700>',
    'password: ENC[AES256_GCM,data:<b20>,iv:<b43>=,tag:<b22>==,type:str]',
    'db_password: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  <d80>\n  <d80>',
    'API_KEY="encrypted:B<b140>"',
    'password: vault:v1:<b60>',
    'postgres://postgres:postgres@localhost',
    'amqp://guest:guest@127.0.0.1:5672/',
    'mongodb://root:example@mongo:27017/',
    'postgres://shop:shop@[::1]/shop',
    'curl -u admin:admin123 http://localhost:3000',
    ZOOM,
    `${ZOOM}\nMeeting ID: 845 1234 5678\nPassword: 482913`,
    'Join at https://teams.microsoft.com/meet/2<d12>\nPasscode: aB3cD9',
    S3,
    `${SAS}&sp=r&sr=b`,
    'https://cdn.example.com/a.jpg?token=<a40>',
  ])('allows %j', async (template) => expect(await actionFor(template)).toBe('Allow'));

  it.each([
    `${SEALED}---\nkind: Secret\ndata:\n  password: <b48>`,
    `${SEALED}    token: ghp_<a36>`,
    `${SEALED}    db_password: Tr0ub4dor77`,
    'postgres://postgres:postgres@db.acme.com/shop',
    'postgres://postgres:postgres@localhost.acme.com/shop',
    'postgres://postgres:postgres@prod-db/shop',
    'postgres://postgres:<a15>7@localhost',
    `${ZOOM}\nThe database password: <a11>7`,
    `${ZOOM}\nUser: ada\nPassword: <a11>7`,
    'https://zoom.us.acme.com/j/1?pwd=<a30>',
    `${S3} and AKIA<U16>`,
    `${SAS}&sp=rwd&sr=c`,
    'https://cdn.example.com/a.jpg?token=ghp_<a36>',
  ])('still stops %j', async (template) => expect(await actionFor(template)).toBe('Review'));

  it('masks them all the same', () => {
    expect(findSecrets('postgres://shop:shop@localhost')).toMatchObject([{ start: 16, end: 20 }]);
  });

  it.each(['glffct-<w20>', 'glpat-<w40>.01.<l9>', 'glrt-t1_<w30>.<l9>', 'A3-<U6>-<U11>-<U5>-<U5>-<U5>'])(
    'still covers all of %s',
    (template) => expect(identifySecrets(make(template))).toMatchObject([{ start: 0, end: make(template).length }]),
  );
});

describe('numbers', () => {
  it.each([CARD.join(''), CARD.join(' '), `${CARD.join('-')} 12/29`, `${CARD.join(' ')} 123`, '3782 822463 10005'])(
    'finds the card %s',
    (number) => expect(typesIn(`Pay with ${number}.`)).toEqual(['credit-card']),
  );

  it.each([
    ['a failed Luhn check', 'card 4539148803436468'],
    ['no issuer', 'card 9999999999999995'],
    ['a timestamp', '{"at": 1700000000004}'],
    ['an order number', `Your order number is ${CARD.join('')}.`],
    ['an order id', `{"card": "gift", "orderId": "${CARD.join('')}"}`],
    ['an order column', `name,order_id\nAda,${CARD.join('')}`],
    ['a fraction', `0.${CARD.join('')}`],
  ])('passes %s', (_name, text) => expect(typesIn(text)).toEqual([]));

  it.each(['DE89 3704 0044 0532 0130 00', 'GB82WEST12345698765432', 'nl91abna0417164300'])(
    'finds the IBAN %s',
    (iban) => {
      expect(typesIn(`Send it to ${iban} by Friday`)).toEqual(['iban']);
    },
  );

  // Specimen numbers, not people's.
  const IDS: Record<string, string> = {
    'us-ssn': '078-05-1120',
    'canada-sin': 'SIN 046 454 286',
    'uk-nino': 'AB 12 34 56 C',
    'uk-nhs-number': 'NHS number 943 476 5919',
    'germany-tax-id': 'Steuer-ID: 86095742719',
    'france-nir': '2 55 08 14 168 025 38',
    'italy-fiscal-code': 'RSSMRA85T10A562S',
    'spain-dni': '12345678Z',
    'netherlands-bsn': 'BSN 111222333',
    'poland-pesel': 'PESEL 44051401359',
    'sweden-personnummer': 'personnummer 811228-9874',
    'russia-snils': '112-233-445 95',
    'turkey-id': 'TC kimlik no 10000000146',
    'brazil-cpf': '111.444.777-35',
    'mexico-curp': 'HEGG560427MVZRRL04',
    'china-resident-id': '11010519491231002X',
    'india-aadhaar': 'Aadhaar 9999 4105 7058',
    'india-pan': 'PAN ABCPE1234F',
    'japan-my-number': 'マイナンバー 1234 5678 9018',
    'korea-rrn': '주민등록번호 900101-1234568',
    'indonesia-nik': 'NIK 3171234567890123',
    'pakistan-cnic': 'CNIC 35202-1234567-1',
    'south-africa-id': 'SA ID 8001015009087',
    'australia-tfn': 'TFN 123 456 782',
    'passport-number': 'Passport no. C03005988',
  };

  it.each(NATIONAL_ID_SCHEMES)('finds a $type, and its check holds', ({ type }) => {
    const [match] = identifySecrets(`Mine: ${IDS[type]}.`);
    expect(match?.type).toBe(type);
    expect(match?.confidence).toBeGreaterThan(0.5);
  });
});

describe('the engine', () => {
  it('counts each type once, and returns only a redacted example', async () => {
    const result = await scanner.payload(`It’s ${TOKEN},\n${make('x ghp_<d2><a34>')} and ${CARD.join(' ')}`);
    expect(result.safetyScore.threatLevel).toBe('Suspicious');
    expect(result.sensitiveData?.findings).toEqual(
      [
        { type: 'credit-card', category: 'financial', severity: 'medium', count: 1, redacted: '********6467' },
        { type: 'github-token', category: 'credential', severity: 'medium', count: 2, redacted: 'ghp_********' },
      ].sort((a, b) => b.type.localeCompare(a.type)),
    );
    expect(JSON.stringify(result)).not.toContain(TOKEN.slice(4, 10));
  });

  it('allows contact details and IBANs, unless the profile raises them', async () => {
    const text = 'Write to ada@example.org, call +44 20 7946 0958, or pay GB82WEST12345698765432.';
    const result = await scanner.payload(text);
    expect(result.safetyScore.threatLevel).toBe('Informational');
    expect(result.sensitiveData?.findings.map(({ type }) => type).sort()).toEqual(['email', 'iban', 'phone']);
    const profile = { engineOptions: { 'sensitive-data': { severities: { contact: 'medium' } } } };
    expect((await scanner.payload(text, { profile })).safetyScore.threatLevel).toBe('Suspicious');
  });

  it.each([
    ['account_login', 'Allow'],
    ['post_comment', 'Review'],
  ])('judges a password given to %s as %s', async (name, action) => {
    const call = JSON.stringify({ name, arguments: { user: 'ada', password: make('<a12>7') } });
    expect((await scanner.payload(call)).safetyScore.recommendedAction).toBe(action);
  });

  it('allows the token in an unsubscribe link', async () => {
    const result = await scanner.payload(make('Stop these mails: https://news.example/unsubscribe?token=<a32>'));
    expect(result.sensitiveData?.findings).toMatchObject([{ type: 'link-token', severity: 'low' }]);
  });

  it.each([
    ['base64', base64(`token ${TOKEN}`)],
    ['zero-width characters', [...TOKEN].join('\u200b')],
    ['percent-encoding', TOKEN.replace('_', '%5F')],
    ['UTF-16', Buffer.from(`\ufeff${TOKEN}`, 'utf16le')],
    ['a comment', `<p>Hi</p><!-- ${TOKEN} -->`],
  ])('sees through %s', async (_name, payload) => {
    expect((await scanner.payload(payload)).sensitiveData?.findings).toMatchObject([
      { type: 'github-token', count: 1 },
    ]);
  });
});

describe('masking', () => {
  it('covers the body of a key whose header is out of sight', () => {
    const piece = PEM.slice(200, 700);
    expect(findSecrets(piece)).toMatchObject([{ start: 0, end: piece.length }]);
  });

  it('covers an encoded secret', () => {
    const encoded = base64(`token ${TOKEN}`);
    expect(findSecrets(`see ${encoded} ok`)).toMatchObject([{ start: 4, end: 4 + encoded.length }]);
  });

  it('gives spans that are in order, apart and inside the text', () => {
    const sample = Object.values(OTHER_TEMPLATES).flat().slice(4).map(make).join('\n');
    fc.assert(
      fc.property(mutationsOf(sample), (bytes) => {
        const text = bytes.toString();
        const spans = findSecrets(text);
        return spans.every(
          ({ start, end }, at) => start >= (spans[at - 1]?.end ?? 0) && start <= end && end <= text.length,
        );
      }),
    );
  });
});
