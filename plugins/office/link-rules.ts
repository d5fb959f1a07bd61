import type { OfficeLink } from 'sallyport/formats';
import type { Examples, Verdict } from './rule.js';

export interface LinkRule extends Verdict {
  matches(link: OfficeLink): boolean;
  readonly examples: Examples<OfficeLink>;
}

const link = (kind: OfficeLink['kind'], target: string): OfficeLink => ({ kind, target });

/** A web address, or a share on a host with a dotted name. A share on a plain name is the office's own file server. */
const REMOTE = /^\s*(?:(?:mhtml:)?(?:https?|ftp):|(?:file:\/{0,3})?[\\/]{2}[\w-]+[.@][^\\/]+[\\/])/i;
const TOOL_SCHEME = /^\s*(?:ms-msdt|search-ms|mhtml|script|javascript|vbscript):|!x-usc:/i;
const COMMAND_PROGRAM =
  /\b(?:cmd|powershell|pwsh|mshta|[wc]script|rundll32|regsvr32|certutil|bitsadmin|msiexec|wmic|calc|notepad|bash)\b|\.exe\b|\.\.\\/i;

export const LINK_RULES: readonly LinkRule[] = [
  {
    id: 'remote-template',
    description: 'The document loads its template, which may hold macros, from another machine.',
    severity: 'high',
    matches: ({ kind, target }) => kind === 'template' && REMOTE.test(target),
    examples: {
      found: [link('template', 'https://example.com/a.dotm'), link('template', '\\\\192.0.2.1\\share\\a.dot')],
      passed: [link('template', 'file:///C:\\Templates\\Letter.dotx'), link('template', 'file:///\\\\files\\a.dotx')],
    },
  },
  {
    id: 'remote-object',
    description: 'The document loads an object or a frame from another machine.',
    severity: 'medium',
    matches: ({ kind, target }) => (kind === 'object' || kind === 'frame') && REMOTE.test(target),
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
    matches: ({ kind, target }) => kind === 'dde' && !COMMAND_PROGRAM.test(target),
    examples: { found: [link('dde', 'Excel Book1.xlsx R1C1')], passed: [link('hyperlink', 'Book1.xlsx')] },
  },
  {
    id: 'program-link',
    description: 'Clicking or pointing at a part of the document starts a program.',
    severity: 'medium',
    matches: ({ kind }) => kind === 'program',
    examples: { found: [link('program', 'notepad.exe')], passed: [link('hyperlink', 'notes.txt')] },
  },
];
