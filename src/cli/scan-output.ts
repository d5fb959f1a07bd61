// What `sallyport scan` shows a person.
import { styleText } from 'node:util';
import { MB } from '../base/units.js';
import { wouldStop } from '../scans/monitor-mode.js';
import type { ScanAnswer, ScanResult } from '../scans/result-schema.js';
import type { Action } from '../scoring/verdict.js';
import { printable } from './command.js';

const BAR_WIDTH = 30;
const REDRAW_INTERVAL_MS = 80;
const MAX_FINDINGS_SHOWN = 8;
/** Up to this many files, the allowed ones are listed too. */
const MAX_FILES_LISTED = 20;
const COLOURS = { Allow: 'green', Review: 'yellow', Block: 'red' } as const;

const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

function paint(action: Action, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(COLOURS[action], text) : text;
}

function details({ findings, incomplete = [], error }: ScanResult): string[] {
  const where = (path: string): string => (path ? ` in ${path}` : '');
  const notable = findings.filter(({ severity }) => severity !== 'info');
  const lines = [
    ...notable.map((it) => `${it.severity} ${it.engine}:${it.rule}${where(it.path)}: ${it.description}`),
    ...incomplete.map(({ path, reason }) => `not examined${where(path)}: ${reason}`),
    ...(error && incomplete.length === 0 ? [error] : []),
  ];
  const more = lines.length - MAX_FINDINGS_SHOWN;
  return more > 0 ? [...lines.slice(0, MAX_FINDINGS_SHOWN), `and ${more} more; --json shows all`] : lines;
}

export class ScanOutput {
  readonly counts: Record<Action, number> = { Allow: 0, Review: 0, Block: 0 };
  errors = 0;
  readonly #total: number;
  readonly #asJson: boolean;
  /** Standard output is then the redacted text's alone. */
  readonly #isFilter: boolean;
  readonly #startedAt = performance.now();
  readonly #unwritten: string[] = [];
  #bytes = 0;
  #done = 0;
  #letThrough = 0;
  #drawnAt = 0;

  constructor(total: number, { asJson, redact = false }: { asJson: boolean; redact?: boolean }) {
    this.#total = total;
    this.#asJson = asJson;
    this.#isFilter = redact && !asJson;
    this.#drawProgress();
  }

  result(path: string, result: ScanAnswer): void {
    const { recommendedAction: action, actionIfEnforced, threatLevel, score } = result.safetyScore;
    this.#bytes += result.size;
    const isLetThrough = wouldStop(result.safetyScore);
    if (isLetThrough) this.#letThrough++;
    if (threatLevel === 'Error' && !isLetThrough) this.errors++;
    else this.counts[action]++;
    if (this.#asJson) {
      this.#print(process.stdout, JSON.stringify(Object.assign(result, { path })));
    } else if (action !== 'Allow' || isLetThrough || this.#total <= MAX_FILES_LISTED) {
      const mark = actionIfEnforced ? ` [monitor mode: ${actionIfEnforced} if enforced]` : '';
      const verdict = paint(actionIfEnforced ?? action, `${action.padEnd(6)} ${threatLevel} (${score})${mark}`);
      const lines = [`${verdict}  ${printable(path)}`, ...details(result).map((line) => `       ${printable(line)}`)];
      this.#print(this.#isFilter ? process.stderr : process.stdout, lines.join('\n'));
      if (this.#isFilter) this.#printText(result.redactedPayload ?? '');
    }
    this.#advance();
  }

  warn(text: string): void {
    this.#print(process.stderr, printable(`sallyport: ${text}`));
  }

  error(path: string, reason: string): void {
    this.errors++;
    this.warn(`${path}: ${reason}`);
    this.#advance();
  }

  finish(skipped: number): void {
    this.#flush();
    this.clearProgress();
    if (this.#asJson || this.#isFilter) return;
    const seconds = ((performance.now() - this.#startedAt) / 1000).toFixed(1);
    const tally = Object.entries(this.counts).map(([action, count]) => `${count} ${action}`);
    if (this.errors > 0) tally.push(plural(this.errors, 'error'));
    console.log(
      `\n${plural(this.#done, 'file')}, ${(this.#bytes / MB).toFixed(1)} MB, in ${seconds} s: ${tally.join(', ')}`,
    );
    if (this.#letThrough > 0) console.log(`Monitor mode let through ${this.#letThrough} that would have been stopped.`);
    if (skipped > 0)
      console.log(`Not followed: ${skipped} ${skipped === 1 ? 'link or special file' : 'links or special files'}.`);
  }

  #print(stream: NodeJS.WriteStream, text: string): void {
    if (stream === process.stdout && !stream.isTTY) {
      // Results come in batches, and a write for each would cost more than making it.
      if (this.#unwritten.push(text) === 1) process.nextTick(() => this.#flush());
      return;
    }
    this.#flush();
    if (stream.isTTY) this.clearProgress();
    stream.write(`${text}\n`);
  }

  /** A pipe gets the text as it is. A terminal would obey its control characters. */
  #printText(text: string): void {
    process.stdout.write(process.stdout.isTTY ? printable(text, '\r\n\t') : text);
  }

  #flush(): void {
    if (this.#unwritten.length > 0) process.stdout.write(`${this.#unwritten.splice(0).join('\n')}\n`);
  }

  #advance(): void {
    this.#done++;
    this.#drawProgress();
  }

  clearProgress(): void {
    if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
    this.#drawnAt = 0;
  }

  #drawProgress(): void {
    if (!process.stderr.isTTY || (this.#drawnAt > 0 && performance.now() - this.#drawnAt < REDRAW_INTERVAL_MS)) return;
    this.#drawnAt = performance.now();
    const filled = Math.round((BAR_WIDTH * this.#done) / Math.max(1, this.#total));
    process.stderr.write(`\r${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${this.#done}/${this.#total}\x1b[K`);
  }
}
