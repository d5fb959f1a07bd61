/** The titles of a table that starts near the top of a text: CSV, TSV or Markdown. */
export interface TableTitles {
  readonly separator: string;
  /** Two title rows are joined, column by column. */
  readonly titles: readonly string[];
  /** Where the title rows end. */
  readonly end: number;
}

const MAX_HEAD_CHARS = 2048;
const MAX_HEAD_LINES = 10;
const SEPARATORS = ['\t', '|', ';', ','];
const TITLE = /^(?:[\p{L}_#][\p{L} _./()#-]{0,40}\d{0,2})?$/u;
const TITLE_PUNCTUATION = /["*`]/g;

/** The cells of a row, quotes and spaces included. */
export function splitRow(row: string, separator: string): string[] {
  const cells: string[] = [];
  let start = 0;
  let isQuoted = false;
  for (let at = 0; at < row.length; at++) {
    if (row[at] === '"') isQuoted = !isQuoted;
    if (row[at] !== separator || isQuoted) continue;
    cells.push(row.slice(start, at));
    start = at + 1;
  }
  cells.push(row.slice(start));
  return cells;
}

/** Exports put a caption, metadata or a `sep=` line above the titles, so the widest row of words is taken. */
export function findTableTitles(text: string): TableTitles | undefined {
  const lines = text.slice(0, MAX_HEAD_CHARS).split(/(?<=\n|\r(?!\n))/, MAX_HEAD_LINES + 1);
  let best: TableTitles | undefined;
  let end = 0;
  for (const line of lines.slice(0, -1)) {
    const start = end;
    end += line.length;
    const separator = SEPARATORS.find((candidate) => line.includes(candidate));
    if (!separator) continue;
    const titles = splitRow(line, separator).map((cell) => cell.replace(TITLE_PUNCTUATION, '').trim());
    if (!titles.every((title) => TITLE.test(title)) || !titles.some(Boolean)) continue;
    const above = best?.end === start && best.titles.length === titles.length ? best.titles : undefined;
    // A row of words below the titles may as well be data, so it adds to them and does not move their end.
    if (best && above) best = { ...best, titles: titles.map((title, at) => `${above[at]} ${title}`.trim()) };
    else if (titles.filter(Boolean).length > (best?.titles.filter(Boolean).length ?? 0))
      best = { separator, titles, end };
  }
  return best;
}
