// Reads what a client of clamd sends. A command comes in one of three framings, and INSTREAM is followed by chunks:
//
//   zPING\0    nPING\n    PING, ended by a newline, a zero byte or nothing
//   zINSTREAM\0  [length: 4 bytes, big-endian][that many bytes] ...  [length 0]
import { invalid, tooLarge } from '../../base/errors.js';
import { KB, MB } from '../../base/units.js';
import { fileTooLarge } from '../../store/spool.js';
import { COMMAND_NAMES } from './commands.js';

/** Room for a command that names the longest path. */
export const MAX_COMMAND_BYTES = 8 * KB;
const LENGTH_BYTES = 4;
/** clamdscan ends a stream at its `StreamMaxLength` as if that were all. These are Debian's value and its own default. */
const CLAMDSCAN_CUT_BYTES = [25 * MB, 100 * MB];

export interface Command {
  readonly name: string;
  /** All that follows the first space, one character a byte. */
  readonly argument: string | undefined;
  /** What ends the reply. */
  readonly terminator: '\0' | '\n';
  /** False for a bare command that no newline ended: where it stops and data would start cannot be told. */
  readonly isDelimited: boolean;
}

/** Resolves with the next bytes, or with undefined once the client has sent all. */
export type Receive = () => Promise<Buffer | undefined>;

function commandOf(line: string, terminator: Command['terminator'], isDelimited: boolean): Command {
  const [name = '', ...words] = (terminator === '\n' ? line.replace(/\r$/, '') : line).split(' ');
  return { name, argument: words.length > 0 ? words.join(' ') : undefined, terminator, isDelimited };
}

/** Whether a bare command with no terminator yet may be only the start of one. */
function isUnfinished(text: string): boolean {
  if (text === 'INSTREAM' || text === 'INSTREAM\r') return true;
  return !COMMAND_NAMES.includes(text) && COMMAND_NAMES.some((name) => name.startsWith(text));
}

/** clamdscan is known by its chunks, which with their length fill a buffer of a power of two. */
const isCutByClamdscan = (size: number, longestChunk: number): boolean =>
  CLAMDSCAN_CUT_BYTES.includes(size) && Number.isInteger(Math.log2(longestChunk + LENGTH_BYTES));

/** Pulls bytes only as they are needed, so a client is held back while its commands wait. */
export class WireReader {
  readonly #receive: Receive;
  #buffer: Buffer = Buffer.alloc(0);
  /** The last command was taken without a terminator, which may still arrive. */
  #isTerminatorOwed = false;

  constructor(receive: Receive) {
    this.#receive = receive;
  }

  /** Undefined when the input ends before a whole command. */
  async command(): Promise<Command | undefined> {
    for (;;) {
      const command = this.#takeCommand();
      if (command) return command;
      if (!(await this.#fill())) return undefined;
    }
  }

  /** The content of one INSTREAM. Throws a 413 as soon as a length passes `maxBytes`, and a 400 if the input ends. */
  async *content(maxBytes: number): AsyncGenerator<Buffer> {
    let announced = 0;
    let leftInChunk = 0;
    let longestChunk = 0;
    for (;;) {
      // All that a packet holds is handed on at once, so that tiny chunks do not each cost a promise and an object.
      const buffer = this.#buffer;
      const pieces: Buffer[] = [];
      let at = 0;
      let isEnded = false;
      while (!isEnded && buffer.length - at >= (leftInChunk > 0 ? 1 : LENGTH_BYTES)) {
        if (leftInChunk > 0) {
          const piece = buffer.subarray(at, at + leftInChunk);
          pieces.push(piece);
          at += piece.length;
          leftInChunk -= piece.length;
        } else {
          leftInChunk = buffer.readUInt32BE(at);
          at += LENGTH_BYTES;
          announced += leftInChunk;
          if (announced > maxBytes) throw fileTooLarge(maxBytes);
          longestChunk = Math.max(longestChunk, leftInChunk);
          isEnded = leftInChunk === 0;
        }
      }
      if (isEnded && isCutByClamdscan(announced, longestChunk)) throw tooLarge('The client has cut the file short.');
      this.#buffer = buffer.subarray(at);
      if (pieces.length > 0) yield pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
      if (isEnded) return;
      if (!(await this.#fill())) throw invalid('The stream ended before its chunk of length 0.');
    }
  }

  /** The descriptor of a FILDES, which comes with the command, or later with a byte of its own. */
  async descriptor(take: () => number | undefined): Promise<number | undefined> {
    let descriptor = take();
    if (descriptor === undefined && this.#buffer.length === 0 && (await this.#fill())) descriptor = take();
    this.#isTerminatorOwed = true;
    return descriptor;
  }

  async #fill(): Promise<boolean> {
    const bytes = await this.#receive();
    if (bytes) this.#buffer = this.#buffer.length === 0 ? bytes : Buffer.concat([this.#buffer, bytes]);
    return bytes !== undefined;
  }

  #takeCommand(): Command | undefined {
    while (this.#isTerminatorOwed && this.#buffer.length > 0) {
      const next = this.#buffer.toString('latin1', 0, 1);
      if ('\r\n\0'.includes(next)) this.#buffer = this.#buffer.subarray(1);
      this.#isTerminatorOwed = next === '\r';
    }
    const prefix = this.#buffer.toString('latin1', 0, 1);
    const terminator = prefix === 'z' ? '\0' : '\n';
    const isBare = prefix !== 'z' && prefix !== 'n';
    const head = this.#buffer.subarray(0, MAX_COMMAND_BYTES);
    const newline = head.indexOf(terminator);
    const zero = isBare ? head.subarray(0, newline < 0 ? undefined : newline).indexOf(0) : -1;
    const end = zero < 0 ? newline : zero;
    if (end >= 0) {
      this.#buffer = this.#buffer.subarray(end + 1);
      return commandOf(head.toString('latin1', isBare ? 0 : 1, end), terminator, zero < 0);
    }
    if (head.length === MAX_COMMAND_BYTES) {
      throw invalid(`A command has at most ${MAX_COMMAND_BYTES / KB} KB.`);
    }
    const text = isBare ? head.toString('latin1') : undefined;
    if (text === undefined || isUnfinished(text)) return undefined;
    this.#buffer = this.#buffer.subarray(head.length);
    this.#isTerminatorOwed = true;
    return commandOf(text, terminator, false);
  }
}
