// One scan: every engine over each reading of the submitted content and, depth first, over all that they find inside it.

import { messageOf } from '../base/errors.js';
import { withMissingGrant } from '../base/processes/confinement.js';
import type { ScanReport } from '../base/scan-report.js';
import { MB } from '../base/units.js';
import { contextOf } from '../formats/agent/read-context.js';
import { hasUnreadableWords } from '../formats/file-type/readings.js';
import { isTypeAllowed } from '../formats/file-type/type-names.js';
import type { Child, ScanRequest } from '../plugin/index.js';
import { readChildContent } from './child-content.js';
import { DeniedTypes } from './denied-types.js';
import { masked } from './excerpt.js';
import { submittedItem, type WalkItem } from './item.js';
import { type Budgets, GRACE_MS, type ScanJob, timeAllowedMs, unpackedBytesAllowed } from './job.js';
import { type EngineRun, lineupFor } from './lineup.js';
import type { EngineSet } from './loader.js';
import { CANNOT_REPLACE, NOT_FOR_REDACTION } from './redaction/redactor.js';
import { ReportBuilder } from './report-builder.js';
import { ItemContext, type WalkAccess } from './scan-context.js';
import { ContractError, validateChild } from './validate.js';

/** Formats for which there are only rules and feeds. */
const MINIMAL_TYPES = new Set(['class', 'jar', 'apk', 'dex', 'macho']);

const UNKNOWN_CHARSET = 'its text is not UTF-8 and declares no charset that fits, so its words could not be read';

/** Whether an engine that has scanned some readings would learn nothing from another. */
const isCovered = (reading: WalkItem, scanned: readonly WalkItem[], { runsPer }: EngineRun): boolean =>
  runsPer === 'item' || (runsPer === 'text' && scanned.some(({ decoding }) => decoding === reading.decoding));

const kindsOf = ({ readings }: WalkItem): string[] => readings.map(({ type, charset }) => `${type.id} ${charset}`);

/** False for a child that another reading of its parent has handed back, or that is its parent all over again. */
function isNew(child: WalkItem, parent: WalkItem): boolean {
  if (child.role === 'member' && child.bytes.equals(parent.bytes)) {
    if (parent.isTentative || kindsOf(child).every((kind) => kindsOf(parent).includes(kind))) return false;
  }
  return parent.claim(() => [child.hash('sha256'), child.role, child.origin, child.name, ...kindsOf(child)].join('\n'));
}

/** Told the name of each engine as it gets the thread. */
export type EngineWatcher = (name: string) => void;

/** What starts the timer of each walk that is waiting for an engine, and has none yet. */
const untimed = new Set<() => void>();
let areTimersDue = false;

function startTimers(): void {
  areTimersDue = false;
  for (const start of untimed) start();
  untimed.clear();
}

class Walk implements WalkAccess {
  readonly request: ScanRequest;
  readonly report: ReportBuilder;
  denied: DeniedTypes | undefined;
  readonly #root: WalkItem;
  readonly #budgets: Budgets;
  readonly #runs: readonly EngineRun[];
  /** By an engine's turn. */
  readonly #spentMs: number[] = [];
  readonly #isProfiled: boolean | undefined;
  readonly #watch: EngineWatcher | undefined;
  readonly #deadline: number;
  readonly #bytesAllowed: number;
  #aborter: AbortController | undefined;
  #sawTimeUp = false;
  #hasAwaited = false;
  #members = 0;
  #unpackedBytes = 0;
  #running: EngineRun | undefined;
  #runningSince = 0;

  constructor(root: WalkItem, job: ScanJob, runs: readonly EngineRun[], budgets: Budgets, watch?: EngineWatcher) {
    this.request = job.request;
    this.#isProfiled = job.isProfiled;
    this.report = new ReportBuilder(root, job.request.redact, job.isUnrecorded);
    this.#root = root;
    this.#budgets = budgets;
    this.#watch = watch;
    this.#bytesAllowed = unpackedBytesAllowed(budgets, root.bytes.length);
    const callerAllowsMs = (job.answerBy ?? Infinity) - Date.now();
    this.#deadline = performance.now() + Math.min(timeAllowedMs(budgets, root.bytes.length), callerAllowsMs);
    this.#runs = runs;
  }

  get signal(): AbortSignal {
    this.#aborter ??= new AbortController();
    if (this.timeIsUp) this.#aborter.abort();
    return this.#aborter.signal;
  }

  get timeIsUp(): boolean {
    return this.#isUpAt(performance.now());
  }

  get msLeft(): number {
    return this.#deadline - performance.now();
  }

  get maxChildBytes(): number {
    return Math.max(0, Math.min(this.#budgets.maxMemberMb * MB, this.#bytesAllowed - this.#unpackedBytes));
  }

  get work(): ScanReport['work'] {
    // Short numbers are much quicker to write as JSON.
    const ms = Math.ceil(this.#spentMs.reduce((sum, spentMs) => sum + spentMs, 0) * 1000) / 1000;
    const engineMs = this.#isProfiled
      ? Object.fromEntries(this.#runs.map(({ name, turn }) => [name, this.#spentMs[turn] ?? 0]))
      : undefined;
    return { items: this.#members + 1, unpackedBytes: this.#unpackedBytes, ms, engineMs };
  }

  async run(): Promise<void> {
    try {
      const visiting = this.#visit(this.#root);
      // Most walks are over by now, and need no timer.
      await (this.#hasAwaited ? this.#untilAbandoned(visiting) : visiting);
    } finally {
      this.#handTo(undefined);
    }
    // Whoever saw the time run out may have stopped early without saying so.
    if (this.#sawTimeUp) this.report.gap(this.#root, 'the time allowed for the scan ran out');
  }

  /** Resolves when the walk ends, or soon after the deadline if an engine awaits something that never comes. */
  #untilAbandoned(visiting: Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const abandon = (): void => {
        const reason = `the engine ${this.#running?.name} did not stop when the time was up`;
        this.report.gap(this.#root, reason, { failed: true });
        resolve();
      };
      const abort = (): void => {
        this.#sawTimeUp = true;
        this.#aborter?.abort();
        timer = setTimeout(abandon, GRACE_MS);
      };
      const start = (): void => {
        timer = setTimeout(abort, Math.max(0, this.msLeft));
      };
      const stop = (): void => {
        if (!untimed.delete(start)) clearTimeout(timer);
      };
      // No timer can fire while promises are being settled, and most walks wait for nothing else.
      untimed.add(start);
      if (!areTimersDue) process.nextTick(startTimers);
      areTimersDue = true;
      visiting.then(stop, stop);
      visiting.then(resolve, reject);
    });
  }

  async descend(run: EngineRun, parent: WalkItem, child: Child): Promise<boolean> {
    try {
      const { maxDepth, maxMembers } = this.#budgets;
      const name = String(child.name);
      validateChild(child);
      this.denied?.opened(parent, child);
      if (this.timeIsUp) return this.#skip(parent, name, 'it and what follows were not reached in time');
      if (parent.depth >= maxDepth) return this.#skip(parent, name, `it is nested more than ${maxDepth} levels deep`);
      if (this.#members >= maxMembers) {
        return this.#skip(parent, name, `it and what follows are past the limit of ${maxMembers} members`);
      }
      this.#members++;
      const { bytes, isWhole } = await readChildContent(child.content, this.maxChildBytes, () => this.timeIsUp);
      if (!isWhole) {
        this.chargeOversize(parent, name);
        return this.maxChildBytes > 0 && !this.timeIsUp;
      }
      this.#unpackedBytes += bytes.length;
      const item = parent.child(bytes, child);
      if (isNew(item, parent)) await this.#visit(item);
      return !this.timeIsUp;
    } catch (error) {
      this.#recordFailure(run, parent, error);
      return true;
    } finally {
      this.#handTo(run);
    }
  }

  chargeOversize(parent: WalkItem, member: string): void {
    const room = this.maxChildBytes;
    this.#unpackedBytes += room;
    const limit = this.timeIsUp ? 'the time allowed' : `the ${Math.floor(room / MB)} MB left of the size budget`;
    this.#skip(parent, member, `it does not unpack within ${limit}`);
  }

  #skip(parent: WalkItem, member: string, reason: string): false {
    this.report.gap(parent, reason, { member });
    return false;
  }

  async #visit(item: WalkItem): Promise<void> {
    this.report.members?.add(item, this.request.scanType === 'payload');
    if (MINIMAL_TYPES.has(item.type.id)) this.report.minimal(item);
    if (this.request.scanText && hasUnreadableWords(item.readings)) this.report.gap(item, UNKNOWN_CHARSET);
    const unsearched = this.denied?.inspect(item);
    if (unsearched) this.report.gap(item, unsearched);
    const { readings } = item;
    // Until V8 has optimised it, `for...of` would cost more than most engines' answers.
    for (let at = 0; at < this.#runs.length; at++) {
      const run = this.#runs[at] as EngineRun;
      let scanned: WalkItem[] | undefined;
      for (let index = 0; index < readings.length; index++) {
        const reading = readings[index] as WalkItem;
        if (scanned && isCovered(reading, scanned, run)) continue;
        let context: ItemContext | undefined;
        try {
          if (run.accepts && !run.accepts(reading, this.request)) continue;
          const now = performance.now();
          if (this.#isUpAt(now)) return;
          this.#handTo(run, now);
          context = new ItemContext(this, run, reading);
          const outcome = run.scan(reading, context);
          this.#hasAwaited ||= typeof outcome === 'object';
          // Most engines are synchronous, and an await for each would add up over many members.
          const end = typeof outcome === 'object' ? await outcome : outcome;
          const applied = context.hasSpoken || (end !== 'not-applicable' && !context.isUnparsed);
          if (applied) this.report.ran(run, reading, true);
        } catch (error) {
          if (context?.hasSpoken) this.report.ran(run, reading, false);
          // A parser may throw at bytes that are not of its format.
          if (!context?.isUnparsed || error instanceof ContractError) this.#recordFailure(run, reading, error);
        }
        if (context?.children) {
          this.#hasAwaited = true;
          await context.children;
        }
        // To be free of malware is not to be free of denied types.
        if (context?.isTrusted && !this.denied) return;
        if (index < readings.length - 1 && !context?.isUnparsed) scanned = [...(scanned ?? []), reading];
      }
    }
  }

  #recordFailure({ name }: EngineRun, item: WalkItem, error: unknown): void {
    if (this.#sawTimeUp && (error as Error | undefined)?.name === 'AbortError') return;
    // An error's message may quote what was being parsed, and nothing of a payload may be kept.
    const mayQuote = this.request.scanType === 'file' || error instanceof ContractError;
    const cause = mayQuote ? masked(messageOf(error)) : error instanceof Error ? error.name : 'an error';
    this.report.gap(item, `the engine ${name} failed (${withMissingGrant(cause, error)})`, { failed: true });
  }

  #isUpAt(now: number): boolean {
    this.#sawTimeUp ||= now >= this.#deadline;
    return this.#sawTimeUp;
  }

  #handTo(run: EngineRun | undefined, now = performance.now()): void {
    const turn = this.#running?.turn;
    if (turn !== undefined) this.#spentMs[turn] = (this.#spentMs[turn] ?? 0) + now - this.#runningSince;
    this.#running = run;
    this.#runningSince = now;
    if (run) this.#watch?.(run.name);
  }
}

export async function walk(
  bytes: Buffer,
  job: ScanJob,
  set: EngineSet,
  budgets: Budgets,
  watch?: EngineWatcher,
): Promise<ScanReport> {
  const root = submittedItem(bytes, job);
  const { runs, disabled, failed } = lineupFor(job, set);
  const scan = new Walk(root, job, runs, budgets, watch);
  if (job.deniedTypes?.length) scan.denied = new DeniedTypes(job.deniedTypes, disabled);
  if (job.oversized) {
    scan.report.gap(
      root,
      `it is larger than the limit of ${job.oversized.limitMb} MB, so only its hashes were checked`,
    );
  }
  for (const { name, error } of failed) {
    scan.report.gap(root, `the engine ${name} failed to load (${error})`, { failed: true });
  }
  const { problem } = contextOf(job.request);
  if (problem) scan.report.gap(root, problem);
  if (isTypeAllowed(root.type, job.allowedTypes)) await scan.run();
  const report = scan.report.build(disabled, scan.work, scan.denied?.found);
  const nested = scan.report.redactor?.nestedValues;
  if (!nested?.size || !report.redacted || !('text' in report.redacted)) return report;

  // A value that was replaced in one place may stand in another, in a form that only a parser reads.
  const recheck = new Walk(
    submittedItem(Buffer.from(report.redacted.text), { ...job, sha256: undefined }),
    { ...job, answerBy: Date.now() + scan.msLeft },
    runs.filter(({ name }) => !NOT_FOR_REDACTION.includes(name)),
    budgets,
    watch,
  );
  await recheck.run();
  if (recheck.timeIsUp) return { ...report, redacted: { problem: 'the time allowed for the scan ran out' } };
  const isLeft = [...(recheck.report.redactor?.nestedValues ?? [])].some((value) => nested.has(value));
  return isLeft ? { ...report, redacted: CANNOT_REPLACE } : report;
}
