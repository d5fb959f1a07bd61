// A feed is no clean CSV file: comments, titles and plain lists stand around its tables, and a damaged row must cost
// only itself. So the library is given one row at a time.
import { CsvError, parse } from 'csv-parse/sync';

/** A quoted field may hold line breaks, up to a row of this length. */
const MAX_ROW_LENGTH = 1024 * 1024;

function parseRow(row: string, delimiter: string, isRelaxed: boolean): string[] | undefined {
  try {
    return parse(row, { delimiter, record_delimiter: '\n', trim: true, relax_quotes: isRelaxed })[0];
  } catch (error) {
    if (error instanceof CsvError) return undefined;
    throw error;
  }
}

/** The delimiter that comes first outside quotes. */
export function guessDelimiter(line: string): string | undefined {
  return /[,;\t|]/.exec(line.replace(/^"[^"]*"/, ''))?.[0];
}

/** Lists of millions of rows have no quotes, and those need no parser. Quotes that do not pair are dropped. */
export function splitFields(row: string, delimiter: string): string[] {
  const quoted = row.includes('"') ? parseRow(row, delimiter, true) : undefined;
  return (quoted ?? row.replaceAll('"', '').split(delimiter)).map((field) => field.trim());
}

function hasOddQuotes(line: string): boolean {
  let isOdd = false;
  for (let at = line.indexOf('"'); at >= 0; at = line.indexOf('"', at + 1)) isOdd = !isOdd;
  return isOdd;
}

/** Joins the lines of a row whose quoted field holds line breaks. Lines that only looked like one go on singly. */
export class RowJoiner {
  readonly #delimiter: () => string | undefined;
  readonly #visit: (row: string, line: number) => void;
  #held: string[] = [];
  #heldLength = 0;
  #line = 1;

  /** `delimiter` is that of the current table, if there is one. `visit` gets the number of the row's first line. */
  constructor(delimiter: () => string | undefined, visit: (row: string, line: number) => void) {
    this.#delimiter = delimiter;
    this.#visit = visit;
  }

  add(line: string): void {
    const delimiter = this.#delimiter();
    const isOdd = delimiter !== undefined && hasOddQuotes(line);
    if (this.#held.length === 0 && !isOdd) {
      this.#visit(line, this.#line++);
      return;
    }
    this.#held.push(line);
    this.#heldLength += line.length + 1;
    const isClosed = isOdd && this.#held.length > 1;
    if (isClosed) this.#release(parseRow(this.#held.join('\n'), delimiter, false) ? this.#held.length : 1);
    else if (this.#heldLength > MAX_ROW_LENGTH) this.#release(1);
  }

  end(): void {
    while (this.#held.length > 0) this.#release(1);
  }

  /** The first `count` of the held lines are a row, and the others are read again. */
  #release(count: number): void {
    const lines = this.#held;
    this.#held = [];
    this.#heldLength = 0;
    this.#visit(lines.slice(0, count).join('\n'), this.#line);
    this.#line += count;
    for (const line of lines.slice(count)) this.add(line);
  }
}
