// Runs on the store's reader thread. Each call does about a block's work, so that other reads get their turn.
import { queries } from '../../store/reader-thread.js';
import { readingsOf, readingTime } from '../readings.js';
import { BLOCK_WEIGHT, type Block, PUBLISHES_OF, type Readings, SELECT_PACKED_SEQ, weightOf } from './blocks.js';

const MAX_FIELDS = 500;
const BLOCKS_A_SLICE = 200;
/** Of those, the ones with readings in the range, which the server's own thread then sums up. */
const PARTS_A_SLICE = 20;
/** The list of fields looks back this far. */
const RECENT_BLOCKS = 100;
const NO_END = Number.MAX_SAFE_INTEGER;

interface Publish {
  readonly seq: number;
  readonly time: number;
  readonly firstTag: string | undefined;
  readonly data: unknown;
  readonly weight: number;
}

interface StoredBlock {
  readonly after_seq: number;
  readonly last_seq: number;
  readonly min_time: number;
  readonly max_time: number;
  readonly has_all_fields: number;
}

export interface SliceRequest {
  readonly entityNo: number;
  readonly field: string;
  readonly from: number;
  readonly to: number;
  readonly afterSeq: number;
}

export interface Slice {
  /** Some may lie outside the range. */
  readonly parts: readonly Readings[];
  /** Where the next slice starts, if there is one. */
  readonly afterSeq: number | undefined;
}

/** At most a block's worth. */
function publishesOf(entityNo: number, afterSeq: number, lastSeq: number, order: 'ASC' | 'DESC' = 'ASC'): Publish[] {
  // One text a row, since the driver takes longer over six columns than parsing them does.
  const sql = `SELECT concat('[', concat_ws(',', seq, sent_at, received_at, validation = 'failed', tags, data), ']') AS json
               FROM ${PUBLISHES_OF} AND seq > ? AND seq <= ? ORDER BY seq ${order}`;
  const rows = queries.allUpTo<{ json: string }>(
    BLOCK_WEIGHT,
    ({ json }) => weightOf(json),
    sql,
    entityNo,
    afterSeq,
    lastSeq,
  );
  return rows.map(({ json }) => {
    const [seq, sentAt, receivedAt, hasFailed, tags, data] = JSON.parse(json);
    // Validation added these; the device did not send them.
    if (hasFailed) data.actionResults = null;
    return { seq, time: readingTime(sentAt, receivedAt), firstTag: tags[0], data, weight: weightOf(json) };
  });
}

const weightOfAll = (publishes: readonly Publish[]): number => publishes.reduce((sum, { weight }) => sum + weight, 0);

/** The entity's next block or, when its publishes do not fill one, what they weigh. */
export function packBlock(entityNo: number): Block | number {
  const afterSeq = queries.count(SELECT_PACKED_SEQ, entityNo);
  const publishes = publishesOf(entityNo, afterSeq, NO_END);
  const weight = weightOfAll(publishes);
  if (weight < BLOCK_WEIGHT) return weight;
  const columns = new Map<string, number[]>();
  const times: number[] = [];
  let hasAllFields = true;
  for (const { time, data, firstTag } of publishes) {
    times.push(time);
    for (const [field, value] of readingsOf(data, firstTag)) {
      const column = columns.get(field);
      if (column) column.push(time, value);
      // SQLite could not tell lone surrogates apart.
      else if (columns.size < MAX_FIELDS && !/\p{Cs}/u.test(field)) columns.set(field, [time, value]);
      else hasAllFields = false;
    }
  }
  return {
    afterSeq,
    lastSeq: (publishes.at(-1) as Publish).seq,
    messages: publishes.length,
    minTime: Math.min(...times),
    maxTime: Math.max(...times),
    hasAllFields,
    columns: new Map([...columns].map(([field, column]) => [field, Float64Array.from(column)])),
  };
}

function sliceOfMessages({ entityNo, field, from, to }: SliceRequest, afterSeq: number, lastSeq: number): Slice {
  const publishes = publishesOf(entityNo, afterSeq, lastSeq);
  const readings: number[] = [];
  for (const { time, data, firstTag } of publishes) {
    const value = time >= from && time <= to ? readingsOf(data, firstTag, field).get(field) : undefined;
    if (value !== undefined) readings.push(time, value);
  }
  const reached = weightOfAll(publishes) < BLOCK_WEIGHT ? lastSeq : publishes.at(-1)?.seq;
  return { parts: [Float64Array.from(readings)], afterSeq: reached === NO_END ? undefined : reached };
}

/** Undefined when the block cannot tell, and its messages must be read. */
function partsOfBlock(block: StoredBlock, { field, from, to }: SliceRequest): Readings[] | undefined {
  if (block.max_time < from || block.min_time > to) return [];
  const sql = 'SELECT readings FROM series_columns WHERE last_seq = ? AND field = ?';
  const bytes = queries.get<{ readings: Buffer }>(sql, block.last_seq, field)?.readings;
  // Copied, since a buffer need not start at a multiple of eight.
  if (bytes) return [new Float64Array(new Uint8Array(bytes).buffer)];
  return block.has_all_fields ? [] : undefined;
}

/** The next readings of a field, in the order of arrival. */
export function readSlice(request: SliceRequest): Slice {
  const sql = 'SELECT * FROM series_blocks WHERE entity_no = ? AND last_seq > ? ORDER BY last_seq LIMIT 1';
  const parts: Readings[] = [];
  let { afterSeq } = request;
  for (let blocks = 0; blocks < BLOCKS_A_SLICE && parts.length < PARTS_A_SLICE; blocks++) {
    const block = queries.get<StoredBlock>(sql, request.entityNo, afterSeq);
    const found = block?.after_seq === afterSeq ? partsOfBlock(block, request) : undefined;
    if (!block || !found) {
      const lastSeq = block && (block.after_seq > afterSeq ? block.after_seq : block.last_seq);
      const rest = sliceOfMessages(request, afterSeq, lastSeq ?? NO_END);
      return { ...rest, parts: [...parts, ...rest.parts] };
    }
    parts.push(...found);
    afterSeq = block.last_seq;
  }
  return { parts, afterSeq };
}

/** The numeric fields of an entity's recent publishes. */
export function listFields(entityNo: number): string[] {
  const sql = `SELECT DISTINCT field FROM series_columns WHERE last_seq IN
                 (SELECT last_seq FROM series_blocks WHERE entity_no = ? ORDER BY last_seq DESC LIMIT ${RECENT_BLOCKS})`;
  const unpacked = publishesOf(entityNo, queries.count(SELECT_PACKED_SEQ, entityNo), NO_END, 'DESC');
  const fields = new Set(unpacked.flatMap(({ data, firstTag }) => [...readingsOf(data, firstTag).keys()]));
  for (const { field } of queries.all<{ field: string }>(sql, entityNo)) fields.add(field);
  return [...fields].slice(0, MAX_FIELDS).sort();
}
