// Messages and the audit log as CSV or JSON, a page at a time.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { AuditRow } from '../accounts/audit.js';
import { toIso } from '../base/clock.js';
import { messageIdOf } from './message-id.js';
import type { Parties } from './parties.js';
import type { MessageRow } from './stored-message.js';

export const EXPORT_FORMATS = ['csv', 'json'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export interface Column<Row> {
  readonly name: string;
  /** Its values are JSON text already. */
  readonly isJson?: boolean;
  read(row: Row): string | null;
}

export const messageColumns = (parties: Parties): Column<MessageRow>[] => [
  { name: 'id', read: (row) => messageIdOf(row.seq, row.received_at) },
  { name: 'source', read: (row) => parties.pathOf(row.account_id, row.source) },
  { name: 'destination', read: (row) => row.dest && parties.pathOf(row.account_id, row.dest) },
  { name: 'msgType', read: (row) => row.type },
  { name: 'data', isJson: true, read: (row) => row.data },
  { name: 'tags', isJson: true, read: (row) => row.tags },
  { name: 'timestamp', read: (row) => row.given_timestamp ?? toIso(row.received_at) },
];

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

/** Spreadsheets take these, and their full-width forms, for the start of a formula. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
/** Some spreadsheets also split on semicolons and tabs. */
const NEEDS_QUOTES = /[",;\t\r\n]/;

/** One that splits only on semicolons ignores our quotes. In JSON the semicolon has another spelling. */
const SEMICOLON_BEFORE_FORMULA = /;(?=\s*[=+\-@＝＋－＠])/g;

function csvCell(given: string | null, isJson = false): string {
  if (given === null) return '';
  const value = isJson ? given.replace(SEMICOLON_BEFORE_FORMULA, '\\u003b') : given;
  const text = FORMULA.test(value) ? `'${value}` : value;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const csvLine = <Row>(columns: readonly Column<Row>[], row: Row): string =>
  `${columns.map(({ read, isJson }) => csvCell(read(row), isJson)).join(',')}\r\n`;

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
  yield isCsv ? `${columns.map(({ name }) => name).join(',')}\r\n` : '[';
  let separator = '\n';
  for await (const rows of pages) {
    if (isCsv) yield rows.map((row) => csvLine(columns, row)).join('');
    else yield separator + rows.map((row) => jsonObject(columns, row)).join(',\n');
    separator = ',\n';
    // A fast reader never makes us wait, and other requests must still get their turn.
    await nextTurn();
  }
  if (!isCsv) yield '\n]\n';
}
