// What the columns of a feed's table hold, by their names.
import { splitFields } from './csv.js';

const MIXED_COLUMN = /^(ioc|indicator|observable)(value)?$|^(attribute)?value$/;
/** Column names, the preferred first. Anything else, such as `imphash` or `urlhaus_link`, is never an indicator. */
const INDICATOR_COLUMNS = [
  /^(file)?sha256(hash|sum)?$/,
  /^(file)?sha1(hash|sum)?$/,
  /^(file)?md5(hash|sum)?$/,
  /^((file)?hash(es|value)?|digest|checksum)$/,
  MIXED_COLUMN,
  /^(url|uri)$/,
  /^(domain|host)(name)?$|^fqdn$/,
  /^(dst|src)?ip(v[46])?(address)?$|^(address|cidr|network)$/,
];
const LABEL_COLUMNS = [
  /^(signature|malwareprintable)$/,
  /^(malware|threat|family)(name|family)?$/,
  /^(alert)?title$/,
  /^(name|label|description|comment|notes?)$/,
  /^tags$/,
];
const TYPE_COLUMNS = [/^(ioc|indicator|observable|attribute)?type$/];
/** Columns that can say that a row is not bad, or not now. */
const STATUS_COLUMNS = {
  toIds: /^(attribute)?(to)?ids(flag)?$/,
  withdrawn: /^(is)?(deleted|revoked|expired|disabled|inactive)$/,
  active: /^(is)?(active|enabled)$/,
  good: /^(is)?(falsepositive|benign|safe|trusted|(allow|white|safe)list(ed)?)$/,
  bad: /^(is)?malicious$/,
  verdict: /^(indicator|response)?(action|verdict|classification|disposition|reputation|status|state|list(type)?)$/,
  until: /^(expir(ation|es|y)|expire)(date|time|datetime|timestamp|at|on)?(utc)?$|^valid(until|to)$/,
  from: /^validfrom$/,
};
/** Free text, which counts as a verdict only where it is nothing else, as in `benign`. */
const REMARK_COLUMNS = [/^(category|class|label|tags?|threattype|indicatortypes|result)$/];
const DELIMITERS = [',', ';', '\t', '|'];

export type Status = keyof typeof STATUS_COLUMNS;

export interface Columns {
  readonly delimiter: string;
  /** In lower case, and without spaces or punctuation. Empty when the table has no header. */
  readonly names: readonly string[];
  readonly indicators: readonly number[];
  readonly labels: readonly number[];
  readonly remarks: readonly number[];
  readonly statuses: readonly (readonly [column: number, status: Status])[];
  /** In a table of mixed indicators, the column that says what each is. */
  readonly type: number | undefined;
}

function findColumns(names: readonly string[], patterns: readonly RegExp[]): number[] {
  return patterns.flatMap((pattern) => [...names.keys()].filter((column) => pattern.test(names[column] as string)));
}

export function columnsOf(header: readonly string[], delimiter = ','): Columns {
  const names = header.map((name) => name.toLowerCase().replace(/[^a-z\d]/g, ''));
  const indicators = findColumns(names, INDICATOR_COLUMNS);
  const isMixed = indicators.some((column) => MIXED_COLUMN.test(names[column] as string));
  return {
    delimiter,
    names,
    indicators,
    labels: findColumns(names, LABEL_COLUMNS),
    remarks: findColumns(names, REMARK_COLUMNS),
    statuses: (Object.keys(STATUS_COLUMNS) as Status[]).flatMap((status) =>
      findColumns(names, [STATUS_COLUMNS[status]]).map((column) => [column, status] as const),
    ),
    type: isMixed ? findColumns(names, TYPE_COLUMNS)[0] : undefined,
  };
}

/** The columns that `line` names, when it is the header of a table of indicators. */
export function readHeader(line: string): Columns | undefined {
  return DELIMITERS.filter((delimiter) => line.includes(delimiter))
    .map((delimiter) => columnsOf(splitFields(line, delimiter), delimiter))
    .find(({ names, indicators }) => names.length > 1 && indicators.length > 0);
}

const MISP_HEADER = 'uuid event_id category type value comment to_ids'.split(' ');
const MISP_ROW = /^"?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"?([,;\t])"?\d+"?\1"?[A-Z][a-z]+(?: \w+)?"?\1/;

/** The columns of a MISP export that was made without its header. */
export function impliedHeader(line: string): Columns | undefined {
  const delimiter = MISP_ROW.exec(line)?.[1];
  return delimiter ? { ...columnsOf(MISP_HEADER, delimiter), names: [] } : undefined;
}
