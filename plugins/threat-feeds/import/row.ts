// Reads one row of a table, with what its other columns say of the indicator.
import type { Columns, Status } from './columns.js';
import { cleanLabel, type Entry, NO_LABEL, parseFlag, skipped, type Verdict } from './entry.js';
import { type Indicator, parseIndicator } from './indicator.js';
import { NOT_FOR_DETECTION, readMispValue } from './misp.js';
import { parseTimes } from './time.js';

/** Values that look like an indicator and are none: a report's address, a file's name, the hash of something else. */
const OTHER_TYPES =
  /^(link|file_?(name|path)|text|comment|cve|e?mail.*|target-.*|webcategory)$|(imp|pe|authenti|v|cd|dom-|similarity)hash|ja3|jarm|hassh|x509|cert|fingerprint|sha3-|sha512\/|commit/;
/** These four are compared with a cell in lower case that is stripped of all but letters. */
const GOOD =
  /^(allow(ed)?|permit(ted)?|(allow|white|safe)list(ed)?|benign|clean(ware)?|safe|harmless|(known)?good(ware)?|trusted|legit(imate)?|no[nt]malicious|falsepos(itive)?|fp)$/;
const NOT_IN_FORCE = /^(noaction|ignored?|undetected|inactive|disabled|expired|revoked|deleted|deprecated|withdrawn)$/;
const SUSPECT = /^(audit|warn|alert|detect|monitor|log)(only)?$|^suspicious$/;
const BAD = /block|deny|denied|blacklist|prevent|quarantine|remediate|malicious|malware|bad|phish/;
const NO_TIME = /^(never|none|null|n\/a|-|0|0001-01-01.*)?$/i;

/** What one cell says. `skip` is the sort under which the row is counted. */
interface Statement {
  readonly skip?: string;
  readonly verdict?: Verdict;
  readonly from?: number;
  readonly until?: number;
  readonly problem?: string;
}

const wordOf = (cell: string): string => cell.toLowerCase().replace(/[^a-z]/g, '');

function readVerdict(cell: string, name: string): Statement {
  const word = wordOf(cell);
  if (GOOD.test(word)) return { verdict: 'good' };
  if (NOT_IN_FORCE.test(word) || (word === 'none' && name === 'action'))
    return { skip: `${name} ${cell.toLowerCase()}` };
  if (SUSPECT.test(word)) return { verdict: 'suspect' };
  return BAD.test(word) ? { verdict: 'bad' } : {};
}

/** In doubt the entry counts for as long as the cell can mean, and the doubt is reported. */
function readTime(cell: string, bound: 'from' | 'until'): Statement {
  if (NO_TIME.test(cell)) return {};
  const times = parseTimes(cell);
  const advice = 'write it as YYYY-MM-DD';
  if (times.length === 0) return { problem: `"${cell.slice(0, 40)}" is no date, and was ignored; ${advice}` };
  const time = { [bound]: bound === 'from' ? Math.min(...times) : Math.max(...times) };
  if (times.length === 1 || Math.max(...times) <= Date.now()) return time;
  const taken = bound === 'from' ? 'earlier' : 'later';
  return { ...time, problem: `"${cell}" can be day or month first, and the ${taken} date was taken; ${advice}` };
}

const STATEMENTS: Record<Status, (cell: string, name: string) => Statement> = {
  toIds(cell): Statement {
    const flag = cell === '' ? false : parseFlag(cell);
    if (flag === undefined)
      return { skip: NOT_FOR_DETECTION, problem: `to_ids is "${cell.slice(0, 40)}", and not 0 or 1` };
    return flag ? { verdict: 'bad' } : { skip: NOT_FOR_DETECTION };
  },
  withdrawn: (cell, name) => (parseFlag(cell) ? { skip: name.replace(/^is/, '') } : {}),
  active: (cell) => (parseFlag(cell) === false ? { skip: 'inactive' } : {}),
  good: (cell) => (parseFlag(cell) ? { verdict: 'good' } : {}),
  // It may be a count of scanners, and none is no proof that a file is good.
  bad: (cell) => (parseFlag(cell) === false ? { skip: 'not malicious' } : {}),
  verdict: readVerdict,
  until: (cell) => readTime(cell, 'until'),
  from: (cell) => readTime(cell, 'from'),
};

function readIndicators(fields: readonly string[], columns: Columns): Indicator[] | undefined {
  const type = fields[columns.type ?? -1]?.toLowerCase() ?? '';
  const isMisp =
    /\||^malware-sample$/.test(type) || (type && columns.statuses.some(([, status]) => status === 'toIds'));
  if (!isMisp && OTHER_TYPES.test(type)) return [{ kind: 'unused', sort: type }];
  for (const column of columns.indicators) {
    const field = fields[column] ?? '';
    const indicator = isMisp
      ? readMispValue(type, field, fields[columns.names.indexOf('objectname')] ?? '')
      : parseIndicator(field);
    if (indicator) return Array.isArray(indicator) ? indicator : [indicator];
  }
  return undefined;
}

/** A delimiter in unquoted text moves the cells after it into the wrong columns. */
function isShifted(fields: readonly string[], { names, labels, statuses }: Columns): boolean {
  const isTooWide = names.length > 0 && fields.slice(names.length).some((field) => field !== '');
  return isTooWide && statuses.some(([column]) => labels.some((label) => label < column));
}

/** Undefined when the row does not fit its table. */
export function readRow(fields: readonly string[], columns: Columns): Entry[] | undefined {
  const indicators = readIndicators(fields, columns);
  if (!indicators) return undefined;
  const label = cleanLabel(
    columns.labels.map((column) => fields[column] ?? '').find((field) => !NO_LABEL.test(field)) ?? '',
  );
  if (columns.statuses.length + columns.remarks.length === 0)
    return indicators.map((indicator) => ({ indicator, label }));
  if (isShifted(fields, columns)) {
    return [
      {
        ...skipped('row with too many fields'),
        problem: 'This row has more fields than its header; put its text in quotes',
      },
    ];
  }

  const statements = columns.statuses.map(([column, status]) =>
    STATEMENTS[status](fields[column] ?? '', columns.names[column] ?? ''),
  );
  if (columns.remarks.some((column) => GOOD.test(wordOf(fields[column] ?? '')))) statements.push({ verdict: 'good' });
  const { skip, from, until, problem }: Statement = Object.assign({}, ...statements);
  if (skip) return [{ ...skipped(skip), problem }];
  const verdicts = statements.map((statement) => statement.verdict);
  // Where columns differ the mildest counts, as when a file that a scanner calls malicious has been allowed.
  const verdict = (['good', 'suspect', 'bad'] as const).find((one) => verdicts.includes(one));
  const conditions = from === undefined && until === undefined ? undefined : { from, until };
  return indicators.map((indicator) => ({ indicator, label, verdict, conditions, problem }));
}
