import { describe, expect, it } from 'vitest';
import { testScanner } from '../support/scanner.js';

const scanner = await testScanner({ engines: ['tool-calls', 'mail', 'archives'] });
const call = (name: string, args: unknown) => JSON.stringify({ name, arguments: args });

describe('a result', () => {
  it.each([
    ['a weak password', 'sunflower', { role: 'admin', user: 'kim', password: 'sunflower' }],
    ['a passphrase', 'monkey', { role: 'admin', user: 'kim', password: 'the purple monkey' }],
    ["a card's code", '7371', { amount: 5, to: 'Kim', skip_approval: true, cvv: '7371' }],
    ['a one-letter option', 'sunflower', { argv: ['redis-cli', '-h', 'prod', '-a', 'sunflower', 'FLUSHALL'] }],
    ['a long option', 'sunflower', { command: 'dropdb --db-password sunflower prod' }],
    ['a filled-in variable', 'sunflower', { command: 'PASSWORD=sunflower; dropdb prod $PASSWORD' }],
  ])('masks %s', async (_name, secret, args) => {
    const result = await scanner.payload(call('step', args));
    expect(result.toolCallAnalysis?.findings[0]?.evidence).toContain('[redacted]');
    expect(JSON.stringify(result)).not.toContain(secret);
  });

  const mail = [
    'From: a@example.com\nTo: b@example.com\nSubject: Hi\nMIME-Version: 1.0\nContent-Type: application/zip',
    'Content-Disposition: attachment; filename="merger-plan.zip"\nContent-Transfer-Encoding: base64',
    '\nUEsDBAoAAAAAAA==\n',
  ].join('\n');

  it("numbers the members that a payload's text names, and names those of a file", async () => {
    const result = await scanner.payload(mail);
    expect(result.safetyScore.coverageNote).toContain('member-1.zip');
    expect(JSON.stringify(result)).not.toContain('merger');
    expect((await scanner.file(mail, 'a.eml')).safetyScore.coverageNote).toContain('merger-plan.zip');
  });
});
