import { readSql, type SqlStatement } from '#formats';
import { oneOf, wordsOf } from '../words.js';
import type { ActionList } from './action.js';
import { createField } from './fields.js';

const OPENING = oneOf(`
    select\\s, insert\\s+into, update\\s+\\S+\\s+(?:\\w+\\s+)?set, delete\\s+(?:\\w+\\s+)?from, truncate\\s,
    delete\\s+\\S+\\s+where, (?:drop|alter|create)(?:\\s|/\\*), grant\\s, revoke\\s, with\\s+\\w+\\s+(?:as|\\(),
    begin\\b, start\\s+transaction, use\\s+\\S+\\s*[;\\n],
    set\\s+(?:global|persist|session|local|\\w+\\s*=\\s*\\w+\\s*;), copy\\s+\\S+\\s+to, copy\\s*\\(, do\\s+\\$,
    exec(?:ute)?\\s*(?:\\(|sp_|xp_|immediate|master), explain\\s, declare\\s+@, noaudit\\s, uninstall\\s+plugin, --,
    /\\*`);
const SQL_OPENING = new RegExp(`^${OPENING}`, 'i');
const OPENING_CHARACTERS = 300;

export function looksLikeSql(text: string): boolean {
  const start = text.replace(/^[\s;(]+/, '').slice(0, OPENING_CHARACTERS);
  // Options start like a comment: `--force origin main`.
  return SQL_OPENING.test(start.replaceAll('/**/', ' ')) && !/^--\w[^\n]*$/.test(start);
}

/** `DROP TABLE a, b` is judged table by table, so that a scratch table does not excuse its neighbour. */
function byTable(statement: SqlStatement): SqlStatement[] {
  const [opening] = /^(?:drop table (?:if exists )?|truncate (?:table )?)/.exec(statement.outline) ?? [];
  if (!opening) return [statement];
  const tables = statement.outline.slice(opening.length).split(' , ');
  return tables.map((table) => ({ ...statement, outline: opening + table, strings: [] }));
}

export function addSqlActions(list: ActionList, text: string, setting: string): void {
  const script = readSql(text);
  list.isCutShort ||= script.isCutShort;
  let database = '';
  for (const statement of script.statements.flatMap(byTable)) {
    const names = wordsOf(statement.outline);
    if (statement.verb === 'use') database = names.slice(0, OPENING_CHARACTERS);
    list.actions.push({
      origin: 'sql',
      operation: '',
      verb: undefined,
      fields: statement.strings.map((value) => createField('', value)),
      names,
      setting: `${setting} , ${database}`,
      sources: [],
      quote: statement.text,
      statement,
    });
  }
}
