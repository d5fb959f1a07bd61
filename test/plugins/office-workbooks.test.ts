import fc from 'fast-check';
import { createContent, parseOffice } from 'sallyport/formats';
import { describe, expect, it } from 'vitest';
import { fields } from '../support/archives.js';
import { encryptedPackage, encryptedWorkbook, WORKBOOK_METHODS } from '../support/encrypted-office.js';
import { MARKER, markerPaths, markerScanner, rulesOf } from '../support/marker.js';
import { mutationsOf } from '../support/mutations.js';
import { compoundFile, excelRecord, externalRelationship, vbaStreams, workbook, xlsx } from '../support/office.js';

const scanner = await markerScanner(['office', 'archives']);
const actionOn = async (file: Buffer | string, name = '') =>
  (await scanner.file(file, name)).safetyScore.recommendedAction;
const dde = (path: string) => excelRecord(0x1ae, fields([2, 0], [2, path.length], [1, 0]), path);
const filler = excelRecord(0x5c, Buffer.alloc(1501, 0x20));

describe("Excel's default password", () => {
  it.each(WORKBOOK_METHODS)('opens a binary workbook under %s', async (method) => {
    expect((await scanner.file(encryptedWorkbook(method, [filler]))).safetyScore.threatLevel).toBe('Clean');
    const hostile = await scanner.file(encryptedWorkbook(method, [filler, dde('cmd\x03/k echo')]));
    expect(hostile.findings).toMatchObject([{ rule: 'dde-command', path: '(decrypted)', excerpt: 'cmd /k echo' }]);
    const locked = await scanner.file(encryptedWorkbook(method, [filler], 'another'));
    expect(locked.safetyScore.coverageNote).toContain('password-protected');
  });

  it.each(['standard', 'agile'] as const)('opens a package under %s encryption', async (method) => {
    const noise = Buffer.from(fc.sample(fc.nat(255), { numRuns: 9000, seed: 1 }));
    expect(await actionOn(encryptedPackage(method, xlsx({})), 'a.xlsx')).toBe('Allow');
    const carrier = encryptedPackage(method, xlsx({ noise, a: MARKER }));
    expect(markerPaths(await scanner.file(carrier))).toEqual(['(decrypted)!/a']);
    const locked = await scanner.file(encryptedPackage(method, xlsx({}), 'another'));
    expect(locked.safetyScore.coverageNote).toContain('password-protected');
  });

  it('survives damage', () => {
    const samples = [
      ...WORKBOOK_METHODS.map((it) => encryptedWorkbook(it, [dde('a')])),
      encryptedPackage('agile', xlsx({})),
    ];
    fc.assert(
      fc.property(mutationsOf(...samples), (bytes) => {
        const files = parseOffice(createContent(bytes))?.embedded ?? [];
        expect(files.every((file) => file.read(1e5).length <= bytes.length)).toBe(true);
      }),
    );
  });
});

describe('Excel 4 macros', () => {
  const call = (id: number) =>
    Buffer.concat([fields([1, 0x17], [2, 1]), Buffer.from('a'), fields([1, 0x42], [1, 1], [2, id])]);
  const binary = (tokens: Buffer, { state = 0, start = 46 } = {}) =>
    workbook(
      excelRecord(0x85, fields([4, start], [1, state], [1, 1], [2, 1]), 'M'),
      excelRecord(0x18, fields([2, 0x20], [1, 0], [1, 1], [2, 7]), Buffer.alloc(8), '\0\x01\x3a\0\0\0\0\0\0'),
      excelRecord(0x809, fields([2, 0x600], [2, 0x40])),
      excelRecord(0x06, Buffer.alloc(20), fields([2, tokens.length]), tokens),
    );
  const sheet = (formula: string) => `<xm:macrosheet><c><f>${formula}</f></c><c><f>RETURN()</f></c></xm:macrosheet>`;
  const packaged = (content: string, name = 'Macro1!$A$1') =>
    xlsx({
      'xl/workbook.xml': `<workbook><definedName name="_xlnm.Auto_Open">${name}</definedName></workbook>`,
      'xl/_rels/workbook.xml.rels': externalRelationship('xlMacrosheet', 'macrosheets/sheet1.xml').replace(
        'External',
        '',
      ),
      'xl/macrosheets/sheet1.xml': content,
    });
  const ALERT = 0x8076;
  const start = 8 + 13 + 27;

  it.each([
    ['a binary workbook', binary(call(ALERT), { start })],
    ['a package', packaged(sheet('IF(A3>1,ALERT("EXEC is off"),BEEP())'))],
  ])('allows an Auto_Open that only shows a message, in %s', async (_, file) => {
    const result = await scanner.file(file);
    expect(rulesOf(result).sort()).toEqual(['excel4-auto-run', 'excel4-macro-sheet']);
    expect(result.safetyScore.recommendedAction).toBe('Allow');
  });

  it.each([
    ['writes a formula', binary(call(0x8060), { start })],
    ['uses a name', binary(fields([1, 0x23], [4, 1]), { start })],
    ['is very hidden', binary(call(ALERT), { start, state: 2 })],
    ['is not where the workbook says', binary(call(ALERT), { start: 1000 })],
    ['writes a formula in XML', packaged(sheet('FORMULA(A5,A2)'))],
    ['calls a cell', packaged(sheet('A5 ()'))],
    ['uses a name in XML', packaged(sheet('ALERT(payload)'))],
    ['is not read', packaged('\x81\x01\0')],
    ['lies in another workbook', packaged(sheet('BEEP()'), '[1]Macro1!$A$1')],
  ])('stops a macro sheet that %s', async (_, file) => expect(await actionOn(file)).toBe('Review'));
});

it.each([
  ['Allow', 'MT4', 'BID'],
  ['Review', 'python', 'setup'],
  ['Review', 'schtasks', '/run'],
])('answers %s to a DDE link to %s in every form', async (action, program, topic) => {
  const link = `<externalLink><ddeLink ddeService="${program}" ddeTopic="${topic}"/></externalLink>`;
  expect(await actionOn(xlsx({ 'xl/e.xml': link }))).toBe(action);
  expect(await actionOn(workbook(dde(`${program}\x03${topic}`)))).toBe(action);
  expect(await actionOn(`pair,price\nEUR,=${program}|'${topic}'!EURUSD\n`, 'a.csv')).toBe(action);
});

describe('a workbook that carries xlwings', () => {
  const library = [
    'Declare Function Activate Lib "xlwings64-0.1.dll" () As Long',
    'Public Function RunPython(PythonCommand As String)',
    'Set WScript = CreateObject("WScript.Shell")',
    'ExitCode = WScript.Run("cmd.exe /C " & DriveCommand & RunCommand)',
    'End Function',
  ].join('\r\n');
  const withMacro = (name: string, body: string) =>
    compoundFile(vbaStreams({ xlwings: library, Own: `Sub ${name}()\r\n${body}\r\nEnd Sub` }));
  const CALL = 'RunPython "import report; report.main()"';

  it('passes with a button', async () => expect(await actionOn(withMacro('Refresh', CALL))).toBe('Allow'));

  it.each([
    ['Workbook_Open', CALL],
    ['Worksheet_Calculate', CALL],
    ['Refresh', 'RunPython "import subprocess"'],
    ['Refresh', 'WScript.Run "notepad"'],
    ['Refresh', 'Shell "notepad"'],
    ['Refresh', 'MacScript(command)'],
  ])('is stopped when %s has %s', async (name, body) => expect(await actionOn(withMacro(name, body))).toBe('Review'));
});

it.each([
  ['Allow', 0],
  ['Review', 3],
])('answers %s to the names of old macros beside %i compiled lines', async (action, lines) => {
  const streams = vbaStreams({ Start: '' });
  fields([4, 0x1cafe], [2, lines]).copy(streams['VBA/Start']);
  expect(await actionOn(compoundFile({ ...streams, 'VBA/_VBA_PROJECT': 'Workbook_Open CreateObject' }))).toBe(action);
});

it('finds source that is not where the list of modules says', async () => {
  const streams = vbaStreams({ Start: 'Sub Work()\r\nShell "notepad"\r\nEnd Sub' });
  const result = await scanner.file(compoundFile({ ...streams, 'VBA/Start': streams['VBA/Start'].subarray(5) }));
  expect([rulesOf(result), result.incomplete]).toEqual([expect.arrayContaining(['macro-runs-program']), undefined]);
});

it.each([
  ['Allow', 'Total'],
  ['Review', 'auto_open'],
])('answers %s to an Excel 95 project that names %s', async (action, name) => {
  expect(await actionOn(compoundFile({ '_VBA_PROJECT/dir': `\xcc\x61\x04\0${name}` }))).toBe(action);
});
