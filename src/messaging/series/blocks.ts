// The shape of a block of readings, which the reader thread makes and the server stores.
import { MB } from '../../base/units.js';

/** Fetching a message's row costs about as much as parsing this many characters. */
export const MESSAGE_WEIGHT = 500;
/** A block is full when its messages weigh this much: about 1,800 small ones. */
export const BLOCK_WEIGHT = MB;

export const weightOf = (data: string): number => MESSAGE_WEIGHT + data.length;

/** Epoch milliseconds and a value, in turn. */
export type Readings = Float64Array;

export interface Block {
  /** It covers the entity's publishes after the one and up to the other. */
  readonly afterSeq: number;
  readonly lastSeq: number;
  readonly messages: number;
  readonly minTime: number;
  readonly maxTime: number;
  readonly hasAllFields: boolean;
  readonly columns: ReadonlyMap<string, Readings>;
}

export const SELECT_PACKED_SEQ = 'SELECT coalesce(max(last_seq), 0) FROM series_blocks WHERE entity_no = ?';
export const PUBLISHES_OF = "messages WHERE source_no = ? AND type = 'publish'";
