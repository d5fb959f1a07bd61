// An id is a version 8 UUID made of the arrival time and the row's number, so finding a message needs no index.
//   tttttttt-tttt-8000-800k-nnnnnnnnnnnn    t: epoch milliseconds, k: 0 for a message, 1 for a heartbeat, n: the row

const MESSAGE_ID = /^([0-9a-f]{8})-([0-9a-f]{4})-8000-8000-([0-9a-f]{12})$/i;

export interface MessageKey {
  readonly seq: number;
  readonly receivedAt: number;
}

/** The messages of one commit share their time, and writing it out costs a tenth as much as storing one. */
let latest = { time: -1, text: '' };

function idOf(seq: number, receivedAt: number, kind: 0 | 1): string {
  if (latest.time !== receivedAt) {
    // Small integers turn into hexadecimal several times faster than a large one does.
    const high = Math.floor(receivedAt / 0x10000).toString(16);
    const low = (receivedAt % 0x10000).toString(16);
    latest = { time: receivedAt, text: `${high.padStart(8, '0')}-${low.padStart(4, '0')}-8000-800` };
  }
  return `${latest.text}${kind}-${seq.toString(16).padStart(12, '0')}`;
}

export const messageIdOf = (seq: number, receivedAt: number): string => idOf(seq, receivedAt, 0);
export const heartbeatIdOf = (seq: number, receivedAt: number): string => idOf(seq, receivedAt, 1);

export function parseMessageId(id: string): MessageKey | undefined {
  const [, high, low, seq] = MESSAGE_ID.exec(id) ?? [];
  return seq ? { seq: Number.parseInt(seq, 16), receivedAt: Number.parseInt(`${high}${low}`, 16) } : undefined;
}
