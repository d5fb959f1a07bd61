// Lines of text files of any size.
import iconv, { type DecoderStream } from 'iconv-lite';
import { createContent } from './content.js';

type NarrowCharset = 'utf-8' | 'latin1';

/** A stream shows only its start, which cannot tell UTF-8 from a legacy code page. */
function charsetOf(start: Buffer, narrow: NarrowCharset): string {
  const { charset } = createContent(start);
  return /^utf-(?!8)/.test(charset) ? charset : narrow;
}

export const decodeStart = (bytes: Buffer): string => iconv.decode(bytes, charsetOf(bytes, 'utf-8'));

export function splitLines(text: string): string[] {
  return text.split(text.includes('\r') ? /\r\n?|\n/ : '\n');
}

/** Calls `visit` with each line of a stream of any size, with any line ending. A line is cut at `maxLength`. */
export async function eachLine(
  chunks: AsyncIterable<Buffer>,
  maxLength: number,
  visit: (line: string) => void,
  narrow: NarrowCharset = 'utf-8',
): Promise<void> {
  let decoder: DecoderStream | undefined;
  let unfinished = '';
  let endedInReturn = false;
  for await (const chunk of chunks) {
    decoder ??= iconv.getDecoder(charsetOf(chunk, narrow));
    const text = decoder.write(chunk);
    const lines = splitLines(unfinished + (endedInReturn && text.startsWith('\n') ? text.slice(1) : text));
    endedInReturn = text.endsWith('\r');
    unfinished = (lines.pop() as string).slice(0, maxLength);
    for (const line of lines) visit(line.slice(0, maxLength));
  }
  if (unfinished) visit(unfinished);
}
