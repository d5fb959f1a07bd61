import { detectEncoding } from 'sallyport/formats';

/** A longer line is cut here; no indicator comes near it. */
export const MAX_LINE_LENGTH = 16 * 1024;
const ENCODING_SAMPLE_BYTES = 4096;

export function splitLines(text: string): string[] {
  return text.split(text.includes('\r') ? /\r\n?|\n/ : '\n');
}

function decoderFor(firstChunk: Buffer): InstanceType<typeof TextDecoder> {
  const encoding = detectEncoding(firstChunk.subarray(0, ENCODING_SAMPLE_BYTES));
  return new TextDecoder(encoding?.startsWith('utf-16') ? encoding : 'utf-8');
}

/** Calls `visit` with each line of a stream of any size, in UTF-8 or UTF-16, with any line ending. */
export async function eachLine(chunks: AsyncIterable<Buffer>, visit: (line: string) => void): Promise<void> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let unfinished = '';
  let endedInReturn = false;
  for await (const chunk of chunks) {
    decoder ??= decoderFor(chunk);
    const text = decoder.decode(chunk, { stream: true });
    const lines = splitLines(unfinished + (endedInReturn && text.startsWith('\n') ? text.slice(1) : text));
    endedInReturn = text.endsWith('\r');
    unfinished = (lines.pop() as string).slice(0, MAX_LINE_LENGTH);
    for (const line of lines) visit(line.slice(0, MAX_LINE_LENGTH));
  }
  if (unfinished) visit(unfinished);
}
