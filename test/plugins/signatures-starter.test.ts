import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { parseRule } from '../../plugins/signatures/source/rule.js';
import { starterRules } from '../../plugins/signatures/starter-rules.js';
import { testScanner } from '../support/scanner.js';

const scanner = await testScanner({ engines: ['signatures'] });
const rulesIn = async (content: Buffer | string) => (await scanner.file(content)).findings.map(({ rule }) => rule);

/** Fixtures are written with a `¦` inside, so that this file holds none of them. */
const whole = (text: string) => text.replaceAll('¦', '');
const bytes = (text: string) => Buffer.from(whole(text), 'latin1');
const program = (text: string) => bytes(`MZ${'\0'.repeat(76)}${text}`);
const xor = (data: Buffer) => Buffer.from(data.map((byte) => byte ^ 0x5a));
const EICAR = whole('X5O!P%@AP[4\\PZX54(P^)7CC)7}$EI¦CAR-STANDARD-ANTI¦VIRUS-TEST-FILE!$H+H*');
const PHP_SHELL = whole('<?php @ev¦al($_PO¦ST["x"]); ?>');
const DOS_STUB = 'This program cannot be run in DOS mode';
const EQUATION = Buffer.from('Equation.3').toString('hex');

const EXAMPLES: Record<string, { matches: (Buffer | string)[]; ignores: (Buffer | string)[] }> = {
  EICAR_Test_File: {
    matches: [EICAR, `${EICAR}\r\n`, `\n  ${EICAR}${' '.repeat(500)}`, `${'padding '.repeat(99)}${EICAR}\n`],
    ignores: [EICAR.slice(0, -1), 'The EICAR test file is harmless.'],
  },
  EICAR_Test_String: {
    matches: [`${'padding '.repeat(9)}${EICAR}${' padding'.repeat(9)}`],
    ignores: [`To test a scanner, save the EICAR string\n\n    ${EICAR}\n\nin a file and upload it.`],
  },
  Webshell_PHP_Runs_Request: {
    matches: [PHP_SHELL, whole('<?php\nsys¦tem(base64_decode($_G¦ET["c"]));'), `GIF89a${' '.repeat(40)}${PHP_SHELL}`],
    ignores: [`# Never write this\n\n${PHP_SHELL}`, '<?php $db->exec($_POST["q"]); echo $_GET["name"];'],
  },
  Webshell_JSP_Runs_Request: {
    matches: [whole('<% Runtime.getRun¦time().ex¦ec(request.getParameter("c")); %>')],
    ignores: ['<% out.print(request.getParameter("name")); %>'],
  },
  Webshell_ASP_Runs_Request: {
    matches: [whole('<%ev¦al requ¦est("x")%>')],
    ignores: ['<% Response.Write Request("name") %>', '<% conn.Execute(Request("q")) %>'],
  },
  Credential_Dumper_Commands: {
    matches: [program('sekur¦lsa::logon¦passwords')],
    ignores: [whole('Alert on sekur¦lsa::logon¦passwords in command lines.')],
  },
  Reflective_Loader_Stub: { matches: [bytes('MZA¦RUH\x89\xe5H\x81\xec\0\0\0\0')], ignores: [program('')] },
  Recovery_Sabotage_Commands: {
    matches: [program('delete sha¦dows /all\0recovery¦enabled No')],
    ignores: [program('delete sha¦dows /all')],
  },
  Coin_Miner_Program: {
    matches: [program('stratum¦+tcp://\0donate¦-level\0crypto¦night')],
    ignores: [program('stratum¦+tcp://')],
  },
  Executable_Behind_Xor: { matches: [xor(program(DOS_STUB))], ignores: [program(DOS_STUB)] },
  RTF_Equation_Editor_Autoload: {
    matches: [whole(`{\\rt¦f1{\\object\\obj¦update{\\*\\objdata ${EQUATION}}}}`)],
    ignores: [whole(`{\\rt¦f1{\\object{\\*\\objdata ${EQUATION}}}}`)],
  },
  HTML_Diagnostic_Tool_Command: {
    matches: [whole('<script>location.href = "ms-¦msdt:/id x IT_Browse¦ForFile=$(echo)"</script>')],
    ignores: [whole('<p>Block the ms-¦msdt: scheme, whose IT_Browse¦ForFile=$(...) runs commands.</p>')],
  },
};

test('every starter rule has examples', () => {
  expect(starterRules().map(({ source }) => parseRule(source).name)).toEqual(Object.keys(EXAMPLES));
});

describe.each(Object.entries(EXAMPLES))('%s', (rule, { matches, ignores }) => {
  test('matches its examples', async () => {
    for (const content of matches) expect(await rulesIn(content)).toEqual([rule]);
  });
  test('ignores look-alikes', async () => {
    for (const content of ignores) expect(await rulesIn(content)).toEqual([]);
  });
});

test('EICAR is blocked, with a note that only the starter rules are loaded', async () => {
  const { safetyScore } = await scanner.file(EICAR, 'test.com');
  expect(safetyScore).toMatchObject({ threatLevel: 'Malicious', primaryThreat: 'EICAR_Test_File' });
  expect(safetyScore.coverageNote).toContain('starter');
});

test.each([
  ['UTF-8 with a mark', (text: string) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16', (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['UTF-16 without a mark', (text: string) => Buffer.from(text, 'utf16le')],
  ['big-endian UTF-16', (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
])('text saved as %s gives the same findings', async (_name, encode) => {
  for (const text of [EICAR, PHP_SHELL, `Grüße ${'und mehr '.repeat(9)}${EICAR}`]) {
    const [{ rule, start, end }] = (await scanner.file(text)).findings as [any];
    expect((await scanner.file(encode(text))).findings).toMatchObject([{ rule, start, end }]);
  }
});

test("nothing in the project's own sources matches", async () => {
  const root = fileURLToPath(new URL('../..', import.meta.url));
  const entries = ['src', 'plugins', 'test'].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, withFileTypes: true }),
  );
  for (const entry of entries.filter((found) => found.isFile())) {
    const path = join(entry.parentPath, entry.name);
    expect(await rulesIn(readFileSync(path)), path).toEqual([]);
  }
});
