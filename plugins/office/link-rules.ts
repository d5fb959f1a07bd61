import { isTrustedHost, type ScanRequest } from 'sallyport/plugin';
import { type OfficeLink, remoteHostOf } from '#formats';
import type { Examples, Verdict } from './rule.js';

type Site = Pick<ScanRequest, 'trustedHosts'>;

export interface LinkRule extends Verdict {
  matches(link: OfficeLink, site: Site): boolean;
  readonly examples: Examples<OfficeLink>;
}

const link = (kind: OfficeLink['kind'], target: string): OfficeLink => ({ kind, target });

function isOutside(target: string, site: Site): boolean {
  const host = remoteHostOf(target.replace(/^\s*mhtml:/i, ''));
  return host !== undefined && !isTrustedHost(host, site);
}

const TOOL_SCHEME = /^\s*(?:ms-msdt|search-ms|mhtml|script|javascript|vbscript):|!x-usc:/i;
const COMMAND_PROGRAM =
  /\b(?:cmd|powershell|pwsh|mshta|[wc]script|rundll32|regsvr32|certutil|bitsadmin|msiexec|wmic|calc|notepad|bash)\b|\.exe\b|\.\.\\/i;
/** These do something with a single word. */
const INTERPRETER =
  /^(?:py|pythonw?3?|node|javaw?|perl|ruby|php|sh|wsl|conhost|explorer|start|forfiles|pcalua|hh|mmc|control|regedit|ssh|s?ftp|telnet|curl|shutdown|logoff|tskill)$/i;
const LOCAL_DOCUMENT = /^[a-z]:\\[^:/"|&<>^%]{1,260}\.(?:txt|pdf|png|jpe?g|gif|bmp|tiff?|docx|xlsx|pptx)$/i;
/** A feed's topic, such as `BID` or `Line_1`. It can be no option, path or address. */
const PLAIN_WORD = /^[a-z]\w{0,63}$/i;
const WORKBOOK = /\.xls[xb]?(?:\]|$)|^\[?Book\d{1,4}(?:\]|$)/i;
/** On a command line, a space starts another file to open. */
const SECOND_FILE = /\.\w{3,4}\]?\s|\s(?:[\\/]{2}|\w{1,8}:)/;
const COMMAND_SYNTAX = /(?:^|\s)[/-]\w|["|&<>^%]/;

/** Excel offers to start `program topic` when no such server runs, so a link is judged as that command line. */
function isDataLink({ dde, target }: OfficeLink, site: Site): boolean {
  if (!dde || COMMAND_PROGRAM.test(target) || !PLAIN_WORD.test(dde.program)) return false;
  if (!/^excel$/i.test(dde.program)) return PLAIN_WORD.test(dde.topic) && !INTERPRETER.test(dde.program);
  return (
    WORKBOOK.test(dde.topic) &&
    !COMMAND_SYNTAX.test(dde.topic) &&
    !SECOND_FILE.test(dde.topic) &&
    !isOutside(dde.topic.replace(/^\[/, ''), site)
  );
}

const ddeLink = (program: string, topic: string): OfficeLink => ({
  ...link('dde', `${program} ${topic}`),
  dde: { program, topic },
});

export const LINK_RULES: readonly LinkRule[] = [
  {
    id: 'remote-template',
    description: 'The document loads its template, which may hold macros, from an outside host.',
    severity: 'high',
    matches: ({ kind, target }, site) => kind === 'template' && isOutside(target, site),
    examples: {
      found: [link('template', 'https://example.com/a.dotm'), link('template', '\\\\192.0.2.1\\share\\a.dot')],
      passed: [link('template', 'file:///C:\\Templates\\Letter.dotx'), link('template', 'file:///\\\\files\\a.dotx')],
    },
  },
  {
    id: 'remote-object',
    description: 'The document loads an object or a frame from an outside host.',
    severity: 'medium',
    matches: ({ kind, target }, site) => (kind === 'object' || kind === 'frame') && isOutside(target, site),
    examples: {
      found: [link('object', 'http://example.com/page.html!')],
      passed: [link('object', 'file:///C:\\Data\\Book1.xlsx'), link('hyperlink', 'https://example.com/')],
    },
  },
  {
    id: 'tool-address',
    description: 'A link of the document is a script, or starts a Windows tool.',
    severity: 'high',
    matches: ({ kind, target }) =>
      TOOL_SCHEME.test(target) && (kind !== 'hyperlink' || /^\s*(?:ms-msdt|search-ms):/i.test(target)),
    examples: {
      found: [link('object', 'mhtml:http://example.com/a.html'), link('hyperlink', 'ms-msdt:/id')],
      passed: [link('hyperlink', 'mailto:a@example.com'), link('hyperlink', 'javascript:void(0)')],
    },
  },
  {
    id: 'dde-command',
    description: 'A DDE link starts a command.',
    severity: 'high',
    matches: ({ kind, target }) => kind === 'dde' && COMMAND_PROGRAM.test(target),
    examples: { found: [link('dde', 'cmd /c echo')], passed: [link('dde', 'Excel Book1.xlsx R1C1')] },
  },
  {
    id: 'dde-link',
    description: 'A DDE link asks another program for data, and may start it.',
    severity: 'medium',
    matches: (dde, site) => dde.kind === 'dde' && !COMMAND_PROGRAM.test(dde.target) && !isDataLink(dde, site),
    examples: {
      found: [
        link('dde', 'REF command'),
        ddeLink('schtasks', '/run /tn a'),
        ddeLink('python', 'setup'),
        ddeLink('C:\\Temp\\a', 'BID'),
        ddeLink('Excel', '\\\\a.example\\[a.xls]Sheet1'),
        ddeLink('Excel', 'a.xll a.xls'),
        ddeLink('Excel', '[a.xls]b https://a.example/a'),
      ],
      passed: [link('hyperlink', 'Book1.xlsx'), ddeLink('MT4', 'BID'), ddeLink('Excel', '[Book1]Sheet1')],
    },
  },
  {
    id: 'dde-data-link',
    description: 'A DDE link takes data from a feed or from another workbook.',
    severity: 'low',
    matches: isDataLink,
    examples: {
      found: [ddeLink('RSLINX', 'Line_1'), ddeLink('Excel', 'C:\\Price lists\\[2026.xlsx]Sheet1')],
      passed: [ddeLink('cmd', 'a'), ddeLink('Excel', 'https://a.example/a.xls')],
    },
  },
  {
    id: 'program-link',
    description: 'Clicking or pointing at a part of the document starts a program.',
    severity: 'medium',
    matches: ({ kind, target }) => kind === 'program' && (!LOCAL_DOCUMENT.test(target) || COMMAND_PROGRAM.test(target)),
    examples: {
      found: [link('program', 'notepad.exe'), link('program', 'C:\\Windows\\hh C:\\a.txt')],
      passed: [link('hyperlink', 'notes.txt'), link('program', 'Z:\\Site plans\\a.pdf')],
    },
  },
];
