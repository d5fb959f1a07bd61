import { MAX_MESSAGE_BYTES, TOO_LARGE } from './message.js';

/** The lines of a stream that are not blank. Unlike readline it has a limit, and reads only as fast as it is read. */
export async function* linesOf(stream: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let parts: Buffer[] = [];
  let size = 0;
  function* flush(): Generator<string> {
    const line = String(Buffer.concat(parts));
    parts = [];
    size = 0;
    if (line.trim()) yield line;
  }
  for await (const chunk of stream) {
    for (let from = 0; from < chunk.length; ) {
      const end = chunk.indexOf(0x0a, from);
      const part = chunk.subarray(from, end < 0 ? undefined : end);
      parts.push(part);
      size += part.length;
      if (size > MAX_MESSAGE_BYTES) throw new Error(TOO_LARGE);
      if (end >= 0) yield* flush();
      from += part.length + 1;
    }
  }
  yield* flush();
}
