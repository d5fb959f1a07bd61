// A report as JSON, and as a page to print. The page stands alone, and runs and loads nothing.
import { escapeUTF8 } from 'entities';
import { printable } from '../base/printable.js';
import { isScanned, REPORT_FORMAT, type Report, type ReportEntry } from './report.js';

const STYLE = `
body { font: 10pt/1.4 system-ui, sans-serif; color: #000; background: #fff; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .3em .6em .3em 0; border-bottom: 1px solid #ccc }
td { overflow-wrap: break-word }
td:first-child, code { overflow-wrap: anywhere }
tr { break-inside: avoid }
h2 { font-size: 12pt; margin-top: 1.6em; break-after: avoid }
bdi { white-space: pre-wrap }
code, small { display: block; font-size: 8pt }
.signature { margin-top: 4em; border-top: 1px solid #000; width: 24em }
@media print { body { margin: 0; max-width: none } }`;

const PAGE_START = `<!doctype html>\n<html lang="en" class="${REPORT_FORMAT}">`;

/** Names are strangers' text: they must not become markup, nor turn the words round them about. */
const text = (value: unknown): string => `<bdi>${escapeUTF8(printable(String(value)))}</bdi>`;
const note = (value: string | null | undefined | false): string => (value ? `<small>${text(value)}</small>` : '');
const time = (iso: string): string => `${iso.slice(0, 19).replace('T', ' ')} UTC`;

/** The cells are markup. */
function table(title: string, headings: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return '';
  const row = (tag: string, cells: readonly string[]): string =>
    `<tr>${cells.map((cell) => `<${tag}>${cell}</${tag}>`).join('')}</tr>\n`;
  const head = `<thead>${row('th', headings)}</thead>`;
  return `<h2>${title}</h2>\n<table>${head}<tbody>\n${rows.map((cells) => row('td', cells)).join('')}</tbody></table>`;
}

function cellsOf(entry: ReportEntry): string[] {
  const outcome = entry.outcome === 'left' ? 'left in the drop folder' : entry.outcome;
  if (!isScanned(entry)) return [text(entry.path) + note(entry.problem), '', `<b>Not scanned</b>${note(outcome)}`];
  const { path, sha256, size, threatLevel, recommendedAction, actionIfEnforced = 'Allow', deliveredAs = path } = entry;
  const findings = entry.findings.map((it) => `${it.severity} ${it.engine}:${it.rule}${it.path && ` in ${it.path}`}`);
  const notes = [entry.reason, ...findings, entry.problem, deliveredAs !== path && `Delivered as ${deliveredAs}`];
  const verdict = `<b>${text(threatLevel)}</b>${note(recommendedAction)}`;
  return [
    `${text(path)}<code>${text(sha256)}</code>${notes.map(note).join('')}`,
    text(size.toLocaleString('en')),
    verdict + note(actionIfEnforced !== 'Allow' && `${actionIfEnforced} if enforced`) + note(outcome),
  ];
}

const needsAttention = (entry: ReportEntry): boolean => !isScanned(entry) || Boolean(entry.reason ?? entry.problem);

function pageOf(report: Report): string {
  const { summary, content, files } = report;
  const facts = {
    Files: `${summary.files}: ${summary.Allow} Allow, ${summary.Review} Review, ${summary.Block} Block, ${summary.notScanned} not scanned`,
    From: report.sources.join(', '),
    Time: `${time(report.startedAt)} to ${time(report.endedAt)}`,
    Scanner: `Sallyport ${report.version} on ${report.host}`,
    Profile: report.profile ?? 'None',
    Content: content.sets.length > 0 ? `Generation ${content.generation}` : 'Only what is built in',
  };
  const headings = ['File and SHA-256', 'Bytes', 'Verdict'];
  const engines = report.engines.map(
    ({ name, version, state }) => `${name} ${state === 'ready' ? version : `(${state})`}`,
  );
  const sets = content.sets.map((set) => [set.name, set.kind, set.entries, time(set.importedAt), set.id].map(text));
  return `${PAGE_START}
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>Scan report, ${time(report.startedAt)}</title>
<style>${STYLE}</style>
<h1>Scan report</h1>
<table>${Object.entries(facts)
    .map(([name, value]) => `<tr><th>${name}</th><td>${text(value)}</td></tr>`)
    .join('\n')}</table>
${table('Needs attention', headings, files.filter(needsAttention).map(cellsOf))}
${table('Allowed', headings, files.filter((entry) => !needsAttention(entry)).map(cellsOf))}
${table('Imported content', ['Name', 'Kind', 'Entries', 'Imported', 'Id'], sets)}
<h2>Engines</h2>
<p>${text(engines.join(', '))}</p>
<p class="signature">Checked by, and date</p>
</html>
`;
}

/** By extension. The JSON comes last, so that a program that sees it finds the page too. */
export const filesOf = (report: Report): Record<'html' | 'json', string> => ({
  html: pageOf(report),
  json: `${JSON.stringify(report, null, 2)}\n`,
});

/** Whether a file that starts so is one of these. */
export const isReportStart = (start: string): boolean =>
  start.startsWith(PAGE_START) || start.startsWith(`{\n  "format": "${REPORT_FORMAT}"`);
