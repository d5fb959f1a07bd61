import type { Severity } from 'sallyport/plugin';
import { isBuiltInFormScript, isProgramName, type PdfAction, type PdfScript } from '#formats';

export interface Rule<Subject> {
  readonly id: string;
  readonly description: string;
  readonly severity: Severity;
  matches(subject: Subject): boolean;
  readonly examples: { readonly found: readonly Subject[]; readonly passed: readonly Subject[] };
}

const action = (type: string, target: string, onOpen = false): PdfAction => ({ type, target, onOpen });
const script = (source: string, onOpen = false): PdfScript => ({ source, onOpen, isDocumentLevel: false });
const documentScript = (source: string): PdfScript => ({ source, onOpen: false, isDocumentLevel: true });

/** A file beside the document that opens in a viewer. LaTeX writes these for links to videos and other papers. */
const VIEWED_FILE =
  /^(?![\\/]{2})[^|&<>]*\.(?:pdf|txt|tex|png|jpe?g|gif|mp[34g]|mpeg|avi|mov|wav|html?|docx|xlsx|pptx)$/i;
const isViewedFile = (target: string): boolean => VIEWED_FILE.test(target) && !target.split(' ').some(isProgramName);
const SHELL = /(?:^|[\\/])(?:cmd|powershell|pwsh|mshta|sh|bash)\b/i;
const launchesViewer = ({ target }: PdfAction): boolean => isViewedFile(target) && !SHELL.test(target);

export const ACTION_RULES: readonly Rule<PdfAction>[] = [
  {
    id: 'launch-action',
    description: 'The PDF has an action that starts a program.',
    severity: 'high',
    matches: (subject) => subject.type === 'Launch' && !launchesViewer(subject),
    examples: {
      found: [action('Launch', 'calc.exe'), action('Launch', 'cmd /c type notes.txt')],
      passed: [action('Launch', 'appendix.pdf'), action('URI', 'https://example.com/setup.exe')],
    },
  },
  {
    id: 'launch-document',
    description: 'The PDF has an action that opens another document.',
    severity: 'low',
    matches: (subject) => subject.type === 'Launch' && launchesViewer(subject),
    examples: { found: [action('Launch', 'talk/video.mp4')], passed: [action('Launch', 'calc.exe')] },
  },
  {
    id: 'contacts-server-on-open',
    description: 'Opening the PDF makes the viewer contact a server or open an attachment.',
    severity: 'medium',
    matches: ({ type, target, onOpen }) =>
      onOpen && type !== 'Launch' && (type === 'GoToE' || /^(?:[\\/]{2}|[a-z]{3,8}:)/i.test(target)),
    examples: {
      found: [action('URI', 'https://example.com/', true), action('GoToR', '\\\\example.com\\a.pdf', true)],
      passed: [action('URI', 'https://example.com/'), action('GoToR', 'index.pdf', true)],
    },
  },
  {
    id: 'script-address',
    description: 'A link of the PDF is a script, or starts a Windows tool.',
    severity: 'medium',
    matches: ({ type, target }) =>
      type === 'URI' && /^\s*(?:vbscript:|ms-msdt:|search-ms:|javascript:.*(?:eval|cookie|alert))/i.test(target),
    examples: { found: [action('URI', 'javascript:alert(1)')], passed: [action('URI', 'javascript:void(0)')] },
  },
];

/** Statements that only print the document or set how it is shown. */
const VIEW_STATEMENT =
  /^(?:this\.)?(?:print\([\w\s{}:,]*\)|(?:zoom|zoomType|pageNum|layout|dirty|calculate|disclosed) ?= ?[\w.'"]+)?$/;
const onlySetsView = (source: string): boolean =>
  source.split(/[;\n]/).every((part) => VIEW_STATEMENT.test(part.trim()));

const ACTING_CALL =
  /^\s*(?:app\.(?:alert|launchURL|openDoc|mailMsg)|(?:this\.)?(?:eval|getURL|submitForm|mailDoc))\s*\(/;

/** Whether a statement outside every function and condition does something. A form's own only define and check. */
function actsAtOnce(source: string): boolean {
  let depth = 0;
  for (const [, statement = '', end] of source.matchAll(/([^;{}]*)([;{}]|$)/g)) {
    if (depth === 0 && ACTING_CALL.test(statement)) return true;
    if (end === '{' && (depth > 0 || statement.trim() !== 'try')) depth++;
    if (end === '}' && depth > 0) depth--;
  }
  return false;
}

const FLAWED_CALL =
  /\b(?:collectEmailInfo|Collab\.getIcon|spell\.customDictionaryOpen|printSeps)\s{0,8}\(|media\.newPlayer\s{0,8}\(\s{0,8}null|util\.printf\s{0,8}\(\s{0,8}["']%\d{4}/;

export const SCRIPT_RULES: readonly Rule<PdfScript>[] = [
  {
    id: 'javascript',
    description: 'The PDF holds JavaScript.',
    severity: 'low',
    matches: ({ source }) => source.trim() !== '',
    examples: { found: [script('AFNumber_Format(2, 0, 0, 0, "", true);')], passed: [script(' ')] },
  },
  {
    id: 'javascript-on-open',
    description: 'Opening the PDF runs JavaScript.',
    severity: 'medium',
    matches: ({ source, onOpen, isDocumentLevel }) =>
      onOpen ? !onlySetsView(source) && !isBuiltInFormScript(source) : isDocumentLevel && actsAtOnce(source),
    examples: {
      found: [
        script('app.alert("hello");', true),
        script('AFDate_FormatEx(run());', true),
        script('AFDate_FormatEx("a"["b"]["c"]("d")());', true),
        documentScript('var a = 1; try { app.launchURL(site); } catch (e) {}'),
      ],
      passed: [
        script('app.alert("hello");'),
        script('this.print({bUI: true});', true),
        script('AFDate_FormatEx("d/m/yy"); AFSimple_Calculate("SUM", new Array ("a", "b"));', true),
        documentScript('function check() { app.alert("No"); }'),
        documentScript('if (app.viewerVersion < 7)\n  app.alert("Too old");'),
      ],
    },
  },
  {
    id: 'viewer-exploit-call',
    description: 'A script calls a viewer function in a way known from exploits.',
    severity: 'high',
    matches: ({ source }) => FLAWED_CALL.test(source),
    examples: { found: [script('Collab.getIcon(name)')], passed: [script('util.printf("%.2f", total)')] },
  },
  {
    id: 'heap-spray',
    description: 'A script builds machine code from escapes, as exploits do to fill memory.',
    severity: 'high',
    matches: ({ source }) => /(%u[\da-f]{4})\1|(?:%u[\da-f]{4}){24}/i.test(source),
    examples: { found: [script('unescape("%u4141%u4141")')], passed: [script('unescape("%u20ac")')] },
  },
  {
    id: 'opens-attachment',
    description: 'A script saves an attachment and opens it.',
    severity: 'high',
    matches: ({ source }) => source.includes('exportDataObject') && /nLaunch["']?\s{0,8}[:=]\s{0,8}[12]/.test(source),
    examples: {
      found: [script('this.exportDataObject({cName: "a", nLaunch: 2})')],
      passed: [script('this.exportDataObject({cName: "a", nLaunch: 0})')],
    },
  },
];
