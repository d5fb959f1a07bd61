// The document engines on files that other programs made.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createContent, parsePdfText } from 'sallyport/formats';
import { afterAll, describe, expect, it } from 'vitest';
import { MARKER, markerPaths, rulesOf } from '../support/marker.js';
import { attachment, deflatedStream, pdf } from '../support/pdf.js';
import { testScanner } from '../support/scanner.js';

const TEST_FILES = '/usr/share/clamav-testfiles';
const folder = mkdtempSync(join(tmpdir(), 'documents-'));
afterAll(() => rmSync(folder, { recursive: true }));

const feed = join(folder, 'hashes.txt');
const known = [readFileSync(join(TEST_FILES, 'clam.exe')), MARKER];
writeFileSync(feed, known.map((bytes) => `${createHash('sha256').update(bytes).digest('hex')}\n`).join(''));
const scanner = await testScanner({ engines: ['pdf', 'office', 'markup', 'threat-feeds'], imports: [feed] });

it.each(['clam.pdf', 'clam.exe.rtf', 'clam.ole.doc', 'clam.ppt', 'clam.exe.html'])(
  'finds the program in %s',
  async (name) => {
    const { safetyScore } = await scanner.file(readFileSync(join(TEST_FILES, name)), name);
    expect(safetyScore.threatLevel).toBe('Malicious');
  },
);

describe.each([
  ['RC4, 40 bits', ['40']],
  ['RC4, 128 bits', ['128', '--use-aes=n']],
  ['AES-128', ['128', '--use-aes=y']],
  ['AES-128 with plain metadata', ['128', '--use-aes=y', '--cleartext-metadata']],
  ['AES-256, revision 5', ['256', '--force-R5']],
  ['AES-256', ['256']],
])('a PDF that qpdf encrypted with %s', (_, strength) => {
  function encrypted(userPassword: string, objectStreams: string): Buffer {
    const [input, output] = [join(folder, 'plain.pdf'), join(folder, 'encrypted.pdf')];
    const catalog = '/OpenAction << /S /JavaScript /JS (Collab.getIcon\\(\\)) >> /AF [4 0 R]';
    writeFileSync(input, pdf({ catalog, objects: attachment('a.dat', deflatedStream('/Type /EmbeddedFile', MARKER)) }));
    const options = ['--warning-exit-0', '--no-warn', '--allow-weak-crypto', `--object-streams=${objectStreams}`];
    execFileSync('qpdf', [...options, '--encrypt', userPassword, 'owner', ...strength, '--', input, output]);
    return readFileSync(output);
  }

  it.each(['disable', 'generate'])('opens with only an owner password (object streams: %s)', async (objectStreams) => {
    const file = encrypted('', objectStreams);
    const result = await scanner.file(file);
    expect(markerPaths(result)).toEqual(['a.dat']);
    expect(rulesOf(result)).toContain('viewer-exploit-call');
    expect(parsePdfText(createContent(file)).text).toBe('Hello');
  });

  it('is held for review with a user password', async () => {
    const { safetyScore } = await scanner.file(encrypted('secret', 'generate'));
    expect(safetyScore.recommendedAction).toBe('Review');
    expect(safetyScore.coverageNote).toContain('password-protected');
  });
});
