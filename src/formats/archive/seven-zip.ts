// Unpacks with 7-Zip. Every member goes to standard output, after a line in the log that names it; so no name ever
// becomes a path, and the run can be stopped at any byte.
import {
  gap,
  MAX_ENTRIES,
  member,
  OVERSIZE_START_BYTES,
  type Part,
  type Problem,
  strayData,
  TRAILING_DATA,
  type UnpackBudget,
} from './part.js';
import { INPUT_PATH, prepareSevenZip, type SevenZipListener } from './seven-zip-process.js';

const ARGUMENTS = ['x', '-so', '-y', '-bb1', '-bso2', '-bse2', '-bsp0', '-sccUTF-8'];
/** Without a password 7-Zip would ask for one. */
const NO_PASSWORD = '-';
const MAX_LINE_BYTES = 8192;
const CODER_LIST_BYTES = 128;
const AES_CODER_ID = Buffer.from('06f10701', 'hex');

const PROBLEMS: readonly (readonly [RegExp, Problem])[] = [
  [/encrypted|password/i, 'encrypted'],
  [/unexpected end|unavailable|missing volume/i, 'truncated'],
  [/unsupported|not implemented|E_NOTIMPL/i, 'unsupported'],
  [/allocate|memory/i, 'too-large'],
];

const problemIn = (message: string): Problem | undefined => PROBLEMS.find(([pattern]) => pattern.test(message))?.[1];

/** With a wrong password, an encrypted 7z header looks corrupt. The coders that it needs are named at the very end. */
const unstatedProblem = (bytes: Buffer, format: string): Problem =>
  format === '7z' && bytes.subarray(-CODER_LIST_BYTES).includes(AES_CODER_ID) ? 'encrypted' : 'damaged';

class Stopped extends Error {}

class Collector implements SevenZipListener {
  readonly parts: Part[] = [];
  /** What the log said about the archive as a whole. */
  problem: Problem | undefined;
  hasMemberErrors = false;
  tailBytes = 0;
  readonly #budget: UnpackBudget;
  #room: number;
  #name: string | undefined;
  #chunks: Buffer[] = [];
  #line = '';
  #isInErrorList = false;

  constructor(budget: UnpackBudget) {
    this.#budget = budget;
    this.#room = budget.maxChildBytes;
  }

  onRead(): void {
    if (!this.#budget.timeIsUp) return;
    this.problem = 'too-slow';
    throw new Stopped();
  }

  onOutput(bytes: Buffer): void {
    this.onRead();
    if (bytes.length === 0) return;
    this.#chunks.push(Buffer.from(bytes.subarray(0, this.#room + 1)));
    this.#room -= bytes.length;
    if (this.#room >= 0) return;
    const length = this.#chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    const start = Buffer.concat(this.#chunks.splice(0), Math.min(length, OVERSIZE_START_BYTES));
    this.parts.push({ kind: 'oversize', name: this.#name ?? '', start });
    this.#name = undefined;
    this.problem = 'too-large';
    throw new Stopped();
  }

  onLog(bytes: Buffer): void {
    const lines = (this.#line + bytes.toString('latin1')).split('\n');
    this.#line = (lines.pop() as string).slice(0, MAX_LINE_BYTES);
    for (const line of lines) this.#onLine(Buffer.from(line, 'latin1').toString('utf-8'));
    if (this.parts.length <= MAX_ENTRIES) return;
    this.problem = 'too-many';
    throw new Stopped();
  }

  endMember(): void {
    const chunks = this.#chunks.splice(0);
    const bytes = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
    const isNothing = bytes.length === 0 && (this.#name === undefined || this.#name.endsWith('/'));
    if (!isNothing) this.parts.push(member(this.#name ?? '', bytes));
    this.#name = undefined;
  }

  #onLine(line: string): void {
    if (line.startsWith('- ')) {
      this.endMember();
      this.#name = line.slice(2).replaceAll('\\', '/');
      return;
    }
    const [, message, name] = /^ERROR: (.*?) : (.*)/.exec(line) ?? [];
    if (message !== undefined) {
      this.hasMemberErrors = true;
      this.parts.push(
        message.includes('data after the end')
          ? { kind: 'gap', reason: 'other data follows its compressed stream' }
          : gap(problemIn(message) ?? 'damaged', name),
      );
    } else if (this.#isInErrorList || /^(Cannot|Can't open|ERROR)/.test(line)) {
      this.problem ??= problemIn(line);
    }
    this.#isInErrorList = line === 'ERRORS:';
    this.tailBytes = Number(/^Tail Size = (\d+)$/.exec(line)?.[1] ?? this.tailBytes);
  }
}

/**
 * `format` is 7-Zip's name for it, or `*` to let it choose. The members are held together, so between them they get
 * the budget of one.
 */
export async function unpackWithSevenZip(
  bytes: Buffer,
  format: string,
  budget: UnpackBudget,
  password = NO_PASSWORD,
): Promise<Part[]> {
  const collector = new Collector(budget);
  const run = await prepareSevenZip(bytes, collector);
  let hasFinished = true;
  let status = 0;
  try {
    status = run([...ARGUMENTS, `-p${password}`, `-t${format}`, INPUT_PATH]);
  } catch {
    // This build cannot catch its own exceptions, which is how its decoders refuse bad input.
    hasFinished = false;
  }
  collector.endMember();
  const { parts, problem, hasMemberErrors, tailBytes } = collector;
  if (problem || !hasFinished || (status !== 0 && !hasMemberErrors))
    parts.unshift(gap(problem ?? unstatedProblem(bytes, format)));
  if (tailBytes > 0 && tailBytes < bytes.length) parts.push(...strayData(TRAILING_DATA, bytes.subarray(-tailBytes)));
  return parts;
}
