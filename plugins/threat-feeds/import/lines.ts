import iconv, { type DecoderStream } from 'iconv-lite';
import { createContent } from 'sallyport/formats';
import type { SourceFile } from 'sallyport/plugin';

/** A longer line is cut here; no indicator comes near it. */
export const MAX_LINE_LENGTH = 16 * 1024;

/** A feed is streamed, so only its start is seen, and that cannot tell UTF-8 from a legacy code page. */
function charsetOf(start: Buffer): string {
  const { charset } = createContent(start);
  return charset.startsWith('utf-') ? charset : 'utf-8';
}

export const decode = (bytes: Buffer): string => iconv.decode(bytes, charsetOf(bytes));

export const isText = (file: SourceFile): boolean => createContent(file.head()).type.isText;

export function splitLines(text: string): string[] {
  return text.split(text.includes('\r') ? /\r\n?|\n/ : '\n');
}

/** Calls `visit` with each line of a stream of any size, with any line ending. */
export async function eachLine(chunks: AsyncIterable<Buffer>, visit: (line: string) => void): Promise<void> {
  let decoder: DecoderStream | undefined;
  let unfinished = '';
  let endedInReturn = false;
  for await (const chunk of chunks) {
    decoder ??= iconv.getDecoder(charsetOf(chunk));
    const text = decoder.write(chunk);
    const lines = splitLines(unfinished + (endedInReturn && text.startsWith('\n') ? text.slice(1) : text));
    endedInReturn = text.endsWith('\r');
    unfinished = (lines.pop() as string).slice(0, MAX_LINE_LENGTH);
    for (const line of lines) visit(line.slice(0, MAX_LINE_LENGTH));
  }
  if (unfinished) visit(unfinished);
}
