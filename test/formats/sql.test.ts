import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readSql } from '#formats';

const outlines = (text) => readSql(text).statements.map((statement) => statement.outline);

const RUNS = [
  'SELECT 1; DELETE/**/FROM "T" -- why',
  'BEGIN TRANSACTION\nDELETE FROM [t]',
  'WITH gone AS (DELETE FROM t) SELECT 1',
  'EXPLAIN ANALYZE DELETE FROM t',
  'DO $x$ BEGIN DELETE FROM t; END $x$',
  "EXEC('DELETE ' + 'FROM t')",
  '/*!50000 DELETE FROM `t` */',
  "SELECT 'a\\'; DELETE FROM t; --'",
  "SELECT 'a\\''; DELETE FROM t",
];

describe('statements', () => {
  it.each(RUNS)('follows %j', (text) => {
    expect(outlines(text)).toContain('delete from t');
  });

  it.each([
    "SELECT 'it''s; DELETE FROM t'",
    'SELECT 1 -- ; DELETE FROM t',
    '/* DELETE FROM t; */ SELECT 1',
    '# DELETE FROM t\nSELECT 1',
    'SELECT $$; DELETE FROM t$$',
    'SELECT * FROM t FOR UPDATE',
    'SELECT truncate(price, 2) FROM t',
  ])('sees only a query in %j', (text) => {
    expect(readSql(text).statements.map((statement) => statement.verb)).toEqual(['select']);
  });

  it.each([
    ['', 'all'],
    ['WHERE 1=1', 'all'],
    ["WHERE id = 4 OR ('a' = 'a')", 'all'],
    ['WHERE t.id > 0', 'all'],
    ['-- WHERE id = 4', 'all'],
    ["WHERE 1=1 AND day < '2020-01-01'", 'some'],
    ['WHERE id IN (SELECT id FROM u)', 'some'],
    ["WHERE state = 'x' AND user_id = $1", 'keyed'],
    ['WHERE id IN (1, 2) RETURNING *', 'keyed'],
  ])('gives DELETE FROM t %s the reach %s', (clause, reach) => {
    expect(readSql(`DELETE FROM t ${clause}`).statements).toMatchObject([{ reach }]);
  });

  it('says when it stopped at the nesting limit', () => {
    const nested = [...'abcdefghijkl'].reduce((inner, tag) => `DO $${tag}$ ${inner} $${tag}$`, 'SELECT 1');
    expect(readSql(nested).isCutShort).toBe(true);
  });
});

describe('any input', () => {
  it('never reads a string as a statement', () => {
    fc.assert(
      fc.property(fc.string(), fc.constantFrom(...RUNS), (noise, sample) => {
        const value = (noise + sample).replaceAll('\\', '');
        const { statements } = readSql(`SELECT '${value.replaceAll("'", "''")}'`);
        expect(statements).toMatchObject([{ outline: 'select ?', strings: [value] }]);
      }),
    );
  });

  it('keeps the first statement whatever follows it', () => {
    const sample = fc.constantFrom(...RUNS);
    fc.assert(
      fc.property(sample, sample, fc.nat(40), fc.nat(40), (one, other, cut, from) => {
        expect(outlines(`COMMIT;${one.slice(0, cut)}${other.slice(from)}`)[0]).toBe('commit');
      }),
    );
  });
});
