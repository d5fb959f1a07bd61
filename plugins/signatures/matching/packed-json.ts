// A list of values as JSON in typed arrays. Threads can share those, and each parses only the values that it needs.

export interface PackedJson<Value> {
  readonly bytes: Uint8Array;
  /** Where each value's text ends. */
  readonly ends: Uint32Array;
  /** Never set; it carries the type. */
  readonly value?: Value;
}

export function packJson<Value>(values: readonly Value[]): PackedJson<Value> {
  const texts = values.map((value) => JSON.stringify(value));
  const ends = new Uint32Array(texts.length);
  for (const [number, text] of texts.entries()) ends[number] = (ends[number - 1] ?? 0) + Buffer.byteLength(text);
  return { bytes: Buffer.from(texts.join('')), ends };
}

export function unpack<Value>({ bytes, ends }: PackedJson<Value>, number: number): Value {
  const all = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return JSON.parse(all.toString('utf8', ends[number - 1] ?? 0, ends[number]));
}

/** `unpack`, with a memory of each value. */
export function unpacker<Value>(packed: PackedJson<Value>): (number: number) => Value {
  const values = new Map<number, Value>();
  return (number) => values.get(number) ?? (values.set(number, unpack(packed, number)).get(number) as Value);
}
