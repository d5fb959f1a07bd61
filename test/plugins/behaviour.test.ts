import { describe, expect, it } from 'vitest';
import { PATTERNS } from '../../plugins/behaviour/patterns.js';
import type { Example } from '../../plugins/behaviour/rule.js';
import { ANY_SYSTEM } from '../../plugins/behaviour/rules/any-system.js';
import { UNIX } from '../../plugins/behaviour/rules/unix.js';
import { WINDOWS_INTRUSION } from '../../plugins/behaviour/rules/windows-intrusion.js';
import { WINDOWS_OBJECTIVES } from '../../plugins/behaviour/rules/windows-objectives.js';
import { buildElf, buildPe } from '../support/programs.js';
import { testScanner } from '../support/scanner.js';

const WINDOWS = [...WINDOWS_INTRUSION, ...WINDOWS_OBJECTIVES, ...ANY_SYSTEM];
const INJECTION = ['VirtualAllocEx', 'WriteProcessMemory', 'CreateRemoteThread'];

const scanner = await testScanner({ engines: ['behaviour'] });
const rulesOf = async (bytes: Buffer) => (await scanner.file(bytes)).findings.map(({ rule }) => rule);

const unixProgram = ({ calls = [], strings }: Example) => buildElf({ imports: calls, strings });
function windowsProgram({ calls = [], strings }: Example) {
  const dotNetMembers = calls.filter((call) => call.includes('::'));
  return buildPe({ imports: calls.filter((call) => !call.includes('::')), dotNetMembers, strings });
}

function programAbleTo(ids: readonly string[]) {
  const examples = ids.map((id) => WINDOWS.find((capability) => capability.id === id)!.examples[0]);
  return windowsProgram({
    calls: examples.flatMap(({ calls = [] }) => calls),
    strings: examples.flatMap(({ strings = [] }) => strings),
  });
}

describe.each([
  ['PE', WINDOWS, windowsProgram],
  ['ELF', [...UNIX, ...ANY_SYSTEM], unixProgram],
])('%s', (_, capabilities, build) => {
  it.each(capabilities)('$id follows its examples, and alone is allowed', async ({ id, attack, examples }) => {
    const { findings, safetyScore } = await scanner.file(build(examples[0]));
    expect(findings.find(({ rule }) => rule === id)?.description).toContain(attack[0]);
    expect(safetyScore.recommendedAction).toBe('Allow');
    expect(await rulesOf(build(examples[1]))).not.toContain(id);
  });
});

it.each(PATTERNS)('$id follows its examples', async ({ id, examples: [flagged, ordinary] }) => {
  expect(await rulesOf(programAbleTo(flagged))).toContain(id);
  expect((await scanner.file(programAbleTo(flagged))).safetyScore.recommendedAction).toBe('Review');
  expect((await scanner.file(programAbleTo(ordinary))).safetyScore.recommendedAction).toBe('Allow');
});

it.each([
  [
    'a debugger',
    ['remote-thread-injection', 'thread-hijacking', 'process-hollowing', 'debugger-detection', 'launch-hijacking'],
  ],
  [
    'a backup tool',
    [
      'file-encryption',
      'snapshot-deletion',
      'service-creation',
      'scheduled-task',
      'account-database-copy',
      'raw-disk-access',
      'download-and-run',
    ],
  ],
])('allows %s', async (_, ids) => {
  expect((await scanner.file(programAbleTo(ids))).safetyScore.threatLevel).toBe('Informational');
});

it.each([
  ['names that it looks up while running', { strings: INJECTION }],
  ['UTF-16 strings', { wideStrings: INJECTION }],
  ['native calls from .NET', { nativeCalls: INJECTION }],
])('sees %s', async (_, sketch) => {
  expect(await rulesOf(buildPe(sketch))).toContain('remote-thread-injection');
});

it.each([
  ['a library that implements the functions', { exports: INJECTION }],
  ['a message that mentions them', { strings: INJECTION.map((name) => `see ${name} in the manual`) }],
])('sees no capability in %s', async (_, sketch) => {
  expect(await rulesOf(buildPe(sketch))).toEqual([]);
});
