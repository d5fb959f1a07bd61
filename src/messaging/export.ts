// Messages, series and the audit log as CSV or JSON, a page at a time.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Options, stringify } from 'csv-stringify/sync';
import type { AuditRow } from '../accounts/audit.js';
import { toIso } from '../base/clock.js';
import type { EntityLookup } from './entity-lookup.js';
import { messageIdOf } from './message-id.js';
import type { SeriesRow } from './series/series.js';
import type { MessageRow } from './stored-message.js';

export const EXPORT_FORMATS = ['csv', 'json'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export interface Column<Row> {
  readonly name: string;
  /** Its values are JSON text already. */
  readonly isJson?: boolean;
  read(row: Row): string | number | null;
}

export const messageColumns = (entityLookup: EntityLookup): Column<MessageRow>[] => [
  { name: 'id', read: (row) => messageIdOf(row.seq, row.received_at) },
  { name: 'source', read: (row) => entityLookup.pathOf(row.account_id, row.source) },
  { name: 'destination', read: (row) => row.dest && entityLookup.pathOf(row.account_id, row.dest) },
  { name: 'msgType', read: (row) => row.type },
  { name: 'data', isJson: true, read: (row) => row.data },
  { name: 'tags', isJson: true, read: (row) => row.tags },
  { name: 'timestamp', read: (row) => row.given_timestamp ?? toIso(row.received_at) },
];

export const SERIES_COLUMNS: readonly Column<SeriesRow>[] = (
  ['entity', 'field', 'time', 'min', 'max', 'avg', 'count'] as const
).map((name) => ({ name, read: (row) => row[name] }));

export const AUDIT_COLUMNS: readonly Column<AuditRow>[] = [
  { name: 'id', read: (row) => row.id },
  { name: 'action', read: (row) => row.action },
  { name: 'resourceType', read: (row) => row.resource_type },
  { name: 'resourceId', read: (row) => row.resource_id },
  { name: 'resourceName', read: (row) => row.resource_name },
  { name: 'userEmail', read: (row) => row.user_email },
  { name: 'timestamp', read: (row) => toIso(row.created_at) },
  { name: 'details', isJson: true, read: (row) => row.details },
];

/** Quotes are also for the spreadsheets that split on semicolons and tabs. */
const CSV_OPTIONS: Options = { record_delimiter: 'windows', quoted_match: /[;\t\r\n]/ };

/** What starts a formula, also in full width. The library's `escape_formulas` looks at the first character only. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
/** A spreadsheet that splits only on semicolons ignores the quotes, and starts a cell here. */
const SEMICOLON_BEFORE_FORMULA = /;(?=\s*[=+\-@＝＋－＠])/g;

/** An apostrophe makes a cell text. JSON has another spelling for the semicolon, which keeps its value. */
function escapeFormulas(given: string | number | null, isJson = false): string | number | null {
  if (typeof given !== 'string') return given;
  const value = given.replace(SEMICOLON_BEFORE_FORMULA, isJson ? '\\u003b' : ";'");
  return FORMULA.test(value) ? `'${value}` : value;
}

function csvLines<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): string {
  const records = rows.map((row) => columns.map(({ read, isJson }) => escapeFormulas(read(row), isJson)));
  return stringify(records, CSV_OPTIONS);
}

function jsonObject<Row>(columns: readonly Column<Row>[], row: Row): string {
  const members = columns.map(
    ({ name, isJson, read }) => `"${name}":${isJson ? read(row) : JSON.stringify(read(row))}`,
  );
  return `{${members.join(',')}}`;
}

/** A page is read only when the one before has been taken. */
export async function* exportText<Row>(
  format: ExportFormat,
  columns: readonly Column<Row>[],
  pages: Iterable<readonly Row[]> | AsyncIterable<readonly Row[]>,
): AsyncGenerator<string> {
  const isCsv = format === 'csv';
  yield isCsv ? stringify([columns.map(({ name }) => name)], CSV_OPTIONS) : '[';
  let separator = '\n';
  for await (const rows of pages) {
    if (isCsv) yield csvLines(columns, rows);
    else yield separator + rows.map((row) => jsonObject(columns, row)).join(',\n');
    separator = ',\n';
    // A fast reader never makes us wait, and other requests must still get their turn.
    await nextTurn();
  }
  if (!isCsv) yield '\n]\n';
}
