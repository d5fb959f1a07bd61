// The tables that feeds come in: any of four delimiters, quotes, and spaces around either.

const MIXED_COLUMN = /^(ioc|indicator|observable)(value)?$|^value$/;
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
  /^(name|label|description|comment|notes?)$/,
  /^tags$/,
];
const TYPE_COLUMNS = [/^(ioc|indicator|observable)?type$/];
const DELIMITERS = [',', ';', '\t', '|'];

export interface Columns {
  readonly delimiter: string;
  readonly indicators: readonly number[];
  readonly labels: readonly number[];
  /** In a table of mixed indicators, the column that says what each is. */
  readonly type: number | undefined;
}

/** The delimiter that comes first outside quotes. */
export function guessDelimiter(line: string): string | undefined {
  return /[,;\t|]/.exec(line.replace(/^"[^"]*"/, ''))?.[0];
}

export function splitFields(line: string, delimiter: string): string[] {
  if (!line.includes('"')) return line.split(delimiter).map((field) => field.trim());
  const fields: string[] = [];
  for (let start = 0; start <= line.length; ) {
    while (line[start] === ' ') start++;
    let closing = line[start] === '"' ? line.indexOf('"', start + 1) : -1;
    while (closing >= 0 && line[closing + 1] === '"') closing = line.indexOf('"', closing + 2);
    const next = line.indexOf(delimiter, Math.max(start, closing));
    const end = next < 0 ? line.length : next;
    const field = closing < 0 ? line.slice(start, end) : line.slice(start + 1, closing).replaceAll('""', '"');
    fields.push(field.trim());
    start = end + 1;
  }
  return fields;
}

function findColumns(names: readonly string[], patterns: readonly RegExp[]): number[] {
  return patterns.flatMap((pattern) => [...names.keys()].filter((column) => pattern.test(names[column] as string)));
}

/** The columns that `line` names, when it is the header of a table of indicators. */
export function readHeader(line: string): Columns | undefined {
  for (const delimiter of DELIMITERS) {
    const names = splitFields(line, delimiter).map((name) => name.toLowerCase().replace(/[^a-z\d]/g, ''));
    const indicators = findColumns(names, INDICATOR_COLUMNS);
    if (names.length > 1 && indicators.length > 0) {
      const isMixed = indicators.some((column) => MIXED_COLUMN.test(names[column] as string));
      const type = isMixed ? findColumns(names, TYPE_COLUMNS)[0] : undefined;
      return { delimiter, indicators, labels: findColumns(names, LABEL_COLUMNS), type };
    }
  }
  return undefined;
}
