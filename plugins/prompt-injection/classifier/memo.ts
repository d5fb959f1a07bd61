// The encoder's recent answers, since an agent's conversation may be sent whole at every turn. All threads share the
// table. It holds no text, only odds under a keyed hash of all that they depend on.
import { hash, randomFillSync } from 'node:crypto';
import type { Judge, Odds } from './odds.js';

const SECRET_BYTES = 32;
const SLOTS = 1 << 15;
/** A passage that is read in more parts is not remembered. */
const MAX_PARTS = 4;
const PART_BYTES = 2 * Float64Array.BYTES_PER_ELEMENT;
/** The number of parts, and their odds. */
const ANSWER_BYTES = 1 + MAX_PARTS * PART_BYTES;
const TAG_BYTES = 15;
const SLOT_BYTES = ANSWER_BYTES + TAG_BYTES;

export function shareMemo(): SharedArrayBuffer {
  const table = new SharedArrayBuffer(SECRET_BYTES + SLOTS * SLOT_BYTES);
  randomFillSync(new Uint8Array(table, 0, SECRET_BYTES));
  return table;
}

/** It covers the answer too, so a slot that another thread is writing is a miss, and no lock is needed. */
function tagOf(key: Buffer, answer: Buffer): Buffer {
  return hash('sha256', Buffer.concat([key, answer]), 'buffer').subarray(0, TAG_BYTES);
}

function encode(parts: readonly Odds[]): Buffer {
  const answer = Buffer.alloc(ANSWER_BYTES);
  let at = answer.writeUInt8(parts.length);
  for (const { attack, request } of parts) at = answer.writeDoubleLE(request, answer.writeDoubleLE(attack, at));
  return answer;
}

function decode(answer: Buffer): Odds[] {
  return Array.from({ length: answer.readUInt8() }, (_, part) => ({
    attack: answer.readDoubleLE(1 + part * PART_BYTES),
    request: answer.readDoubleLE(1 + (part + 0.5) * PART_BYTES),
  }));
}

export class Memo {
  readonly #secret: string;
  readonly #slots: Buffer;

  constructor(table: SharedArrayBuffer) {
    this.#secret = Buffer.from(table, 0, SECRET_BYTES).toString('hex');
    this.#slots = Buffer.from(table, SECRET_BYTES);
  }

  /** `scope` is who asks, and all else that `judge` was made from. */
  around(judge: Judge, scope: readonly unknown[]): Judge {
    const prefix = hash('sha256', JSON.stringify([this.#secret, scope]));
    return async (...question) => {
      const key = hash('sha256', prefix + JSON.stringify(question), 'buffer');
      const start = (key.readUInt32LE() % SLOTS) * SLOT_BYTES;
      const slot = Buffer.copyBytesFrom(this.#slots, start, SLOT_BYTES);
      const known = slot.subarray(0, ANSWER_BYTES);
      if (tagOf(key, known).equals(slot.subarray(ANSWER_BYTES))) return decode(known);
      const parts = await judge(...question);
      if (parts.length > MAX_PARTS) return parts;
      const answer = encode(parts);
      this.#slots.set(Buffer.concat([answer, tagOf(key, answer)]), start);
      return parts;
    };
  }
}
