// A gateway sends a whole mail with no name, behind whatever headers the servers on its way have added.
import { expect, it } from 'vitest';
import { EICAR } from '../support/eicar.js';
import { testScanner } from '../support/scanner.js';

const MAIL = [
  'From: ada@example.test',
  'Content-Type: multipart/mixed; boundary=b',
  '',
  '--b',
  'Content-Type: application/octet-stream',
  'Content-Transfer-Encoding: base64',
  '',
  EICAR.toString('base64'),
  '--b--\n',
].join('\n');
const ENVELOPE = 'From MAILER-DAEMON Mon Jan  1 10:00:00 2024\nX-Envelope-From: <ada@example.test>\n';
const SIGNED = `Received: by example.test\nARC-Seal: i=1;\n${`\t${'A'.repeat(70)}\n`.repeat(100)}`;

const scanner = await testScanner({ engines: ['signatures', 'mail'] });

it.each([
  ['long signatures', SIGNED + MAIL, 'eml'],
  ['long signatures, in CRLF', (SIGNED + MAIL).replaceAll('\n', '\r\n'), 'eml'],
  ['long signatures, with a binary end', SIGNED + MAIL + '\x01\x02\0'.repeat(9000), 'eml'],
  ['a megabyte of padding', 'X: y\n'.repeat(200_000) + MAIL, 'eml'],
  ['one long header', `X-Report: ${'y'.repeat(9000)}\n${MAIL}`, 'eml'],
  ["Exim's envelope", ENVELOPE + SIGNED + MAIL, 'mbox'],
  ["Exim's envelope alone, as its -bmalware sends a file", `${ENVELOPE}\n${MAIL}`, 'mbox'],
])('finds an attachment behind %s', async (_headers, content, fileType) => {
  expect(await scanner.file(content, 'stream')).toMatchObject({ fileType, safetyScore: { threatLevel: 'Malicious' } });
});

it('leaves RTF that goes on like a mail to be read as RTF', async () => {
  expect((await scanner.file(`{\\rtf1:\n${SIGNED}${MAIL}`, 'stream')).fileType).toBe('rtf');
});

it.each([
  ['a log', '12:00:01 started\n'.repeat(1000)],
  ['settings', `${'key: value\n'.repeat(1000)}\nfrom: here\nto: there\n`],
  ['prose', 'From here on it is simple.\nNote: nothing else.\n'],
])('does not take %s for a mail', async (_what, content) => {
  expect((await scanner.file(content, 'stream')).fileType).toBe('text');
});
