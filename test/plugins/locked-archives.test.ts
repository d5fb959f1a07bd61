// Archives with a password, and mail inside a signature.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { guessPasswords } from '../../plugins/archives/password-guesses.js';
import { Excerpt } from '../../src/engines/excerpt.js';
import { ValueFinder } from '../../src/engines/redaction/value-finder.js';
import { zip } from '../support/archives.js';
import { attachment, mail, multipart } from '../support/carriers.js';
import { eml, msg, signedData, textPart, winmail } from '../support/mails.js';
import { MARKER, markerPaths, markerScanner } from '../support/marker.js';
import { mutationsOf } from '../support/mutations.js';
import { packed } from '../support/other-archives.js';
import { plainScanner } from '../support/scanner.js';
import { unpacked } from '../support/unpacked.js';

const scanner = await markerScanner(['archives', 'mail', 'office']);
const plain = await plainScanner({ engines: ['archives', 'mail', 'desktop-files'] });
const PASSWORD = 'Tulip-42!';
const lock = (files: Record<string, Buffer | string>, ...switches: string[]) =>
  packed(files, `-p${PASSWORD}`, ...switches);

it.each([
  ['The password is Tulip-42!.', 'Tulip-42!'],
  ['Archive password:\r\n\r\n  "open sesame"\r\nRegards', 'open sesame'],
  ['Password: blue river stone', 'blue river stone'],
  ['Use 4711 as the password.', '4711'],
  ['Das Kennwort lautet „Sonne“.', 'Sonne'],
  ['Пароль: ромашка', 'ромашка'],
  ['パスワードはAb3dE9です。', 'Ab3dE9'],
  ['解压密码：8866，请查收', '8866'],
  ['pw=*infected*', 'infected'],
  ['Hello, it opens with X9k2p. Regards', 'X9k2p'],
])('finds the password in %j early', (text, password) => {
  expect(guessPasswords(text).slice(0, 4)).toContain(password);
});

describe.each([
  ['-tzip', '-mem=ZipCrypto'],
  ['-tzip', '-mem=AES128', '-mm=BZip2'],
  ['-tzip', '-mem=AES256'],
  ['-t7z', '-mhe=off'],
  ['-t7z', '-mhe=on'],
])('an archive made with %s %s', async (...switches) => {
  const archive = await lock({ 'a.bin': MARKER, 'b.txt': 'Hello' }, ...switches);

  it("opens with the password in its mail, or in the profile's list", async () => {
    const mailed = await scanner.file(eml('a', archive, textPart(`Invoice 2291, password: ${PASSWORD}`)));
    const listed = await plain.file(archive, 'a', { archivePasswords: ['wrong', PASSWORD] });
    expect(markerPaths(mailed)).toEqual(['a!/a.bin']);
    expect([mailed.incomplete, listed.safetyScore.threatLevel, listed.work.items]).toEqual([undefined, 'Clean', 3]);
    expect(JSON.stringify([mailed, listed])).not.toContain(PASSWORD);
  });

  it('stays incomplete under other words, and the headline says so', async () => {
    const { safetyScore, incomplete } = await plain.file(eml('a', archive));
    expect(safetyScore).toMatchObject({ recommendedAction: 'Review', primaryThreat: 'Not fully examined' });
    expect(new Set(incomplete?.map(({ reason }) => reason))).toEqual(new Set(['it is encrypted']));
  });
});

const archive = await lock({ 'a.bin': MARKER }, '-tzip');
const said = `The password is ${PASSWORD}`;

it.each([
  ['HTML', eml('a.zip', archive, textPart('<td>Password</td><td><b>Tulip</b>&#45;42!</td><td>Ada</td>', 'text/html'))],
  ['the subject', mail(attachment(archive), `Invoice (pw ${PASSWORD})`)],
  ['an attached note', mail(multipart([attachment(archive), attachment(Buffer.from(PASSWORD), 'filename=a.txt')]))],
  ['an Outlook message', msg('a.zip', archive, said)],
  ['the mail around winmail.dat', winmail('a.zip', archive, said)],
  ['the mail around a forwarded one', eml('b.eml', eml('a.zip', archive), textPart(said))],
])('takes the password from %s', async (_, message) => {
  expect(markerPaths(await scanner.file(message))).toHaveLength(1);
});

it('masks the password where a finding quotes it', async () => {
  const bookmark = `[InternetShortcut]\nURL=file://a.example/${PASSWORD}`;
  const { findings } = await plain.file(await lock({ 'a.url': bookmark }, '-tzip'), '', {
    archivePasswords: [PASSWORD],
  });
  expect(findings.map(({ excerpt }) => excerpt)).toEqual(['file://a.example/[redacted]']);
});

it.each([
  ['it opens with Tulip-4', 'it opens with [redacted]'],
  ['lip-42! and a', '[redacted] and a'],
  ['a Tulip in a vase', 'a Tulip in a vase'],
])('masks only what the edge of the excerpt %j leaves of a password', (shown, masked) => {
  const text = `it opens with ${PASSWORD} and a Tulip in a vase`;
  const start = text.indexOf(shown);
  expect(new Excerpt(text, start, start + shown.length).toText(new ValueFinder([PASSWORD]))).toBe(masked);
});

it('takes no password for right on an entry that cannot be unpacked', async () => {
  const odd = zip([{ name: 'a', content: 'Hello', method: 77, compressed: Buffer.alloc(40), encrypted: true }]);
  const { safetyScore } = await plain.file(odd, '', { archivePasswords: [PASSWORD] });
  expect(safetyScore.coverageNote).toContain('it is encrypted');
  expect(safetyScore.coverageNote).not.toContain('was opened');
});

it('holds what opens to the size budget', async () => {
  const small = await plainScanner({ engines: ['archives'], budgets: { maxMemberMb: 1 } });
  const bomb = await lock({ zeros: Buffer.alloc(3 * 1024 * 1024) }, '-t7z', '-mhe=on');
  const { safetyScore } = await small.file(bomb, '', { archivePasswords: [PASSWORD] });
  expect(safetyScore.coverageNote).toContain('size budget');
});

describe('an opaque signature', () => {
  const signedMail = (bytes: Buffer, type = 'application/pkcs7-mime; smime-type=signed-data') =>
    mail(`Content-Type: ${type}\r\n${attachment(bytes, 'filename=smime.p7m')}`);
  const inner = attachment(MARKER);

  it.each([
    signedMail(signedData(inner)),
    signedMail(signedData(inner, 7), 'application/x-pkcs7-mime'),
    signedMail(signedData(inner, 64), 'application/octet-stream'),
    msg('smime.p7m', signedData(inner, 64)),
  ])('is opened (%#)', async (message) => {
    const result = await scanner.file(message);
    expect([markerPaths(result), result.incomplete]).toEqual([['smime.p7m!/smime!/file.bin'], undefined]);
  });

  it('is Clean around a harmless mail, and incomplete when cut short or encrypted', async () => {
    const signed = signedData(textPart('Hello, Bob. '.repeat(20)), 64);
    const enveloped = Buffer.from('308006092a864886f70d010703a0803080020100', 'hex');
    expect((await scanner.file(signedMail(signed))).safetyScore.threatLevel).toBe('Clean');
    expect((await scanner.file(signedMail(signed.subarray(0, 200)))).incomplete?.[0]?.reason).toBe('it is cut short');
    expect((await scanner.file(signedMail(signed.subarray(0, 20)))).incomplete?.[0]?.reason).toBe('it is corrupt');
    expect((await scanner.file(msg('smime.p7m', enveloped))).incomplete?.[0]?.reason).toBe('it is encrypted');
  });

  it.each(['300b06092a864886f70d010701', '308006092a864886f70d0107010000'])(
    'is not taken for a detached signature or a list of certificates (%#)',
    async (wrapper) => {
      const detached = Buffer.from(
        `308006092a864886f70d010702a08030800201013100${wrapper}a00230003100000000000000`,
        'hex',
      );
      for (const content of [detached, eml('smime.p7s', detached), zip({ 'META-INF/CERT.RSA': detached })])
        expect((await scanner.file(content)).safetyScore.threatLevel).toBe('Clean');
    },
  );

  it('hides nothing behind unusual fields, under any declared type', async () => {
    const changed = (from: string, to: string) =>
      eml('smime.p7m', Buffer.from(signedData(inner, 7).toString('hex').replace(from, to), 'hex'));
    expect((await scanner.file(changed('0201013100', '02010131800000'))).incomplete?.[0]?.reason).toBe('it is corrupt');
    expect(markerPaths(await scanner.file(changed('f70d010701', 'f70d010705')))).toHaveLength(1);
  });

  it('gives back any content, and survives mutation', async () => {
    await fc.assert(
      fc.asyncProperty(fc.uint8Array({ minLength: 1 }), fc.nat(20), async (content, pieceBytes) => {
        const { members } = await unpacked(signedData(Buffer.from(content), pieceBytes), 'a.pdf.p7m');
        expect(members).toEqual([['a.pdf', Buffer.from(content)]]);
      }),
    );
    await fc.assert(
      fc.asyncProperty(mutationsOf(signedData(MARKER, 50)), async (bytes) => {
        for (const [, content] of (await unpacked(bytes)).members) expect(content.length).toBeLessThan(bytes.length);
      }),
    );
  });
});
