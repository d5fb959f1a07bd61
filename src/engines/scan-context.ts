import type { Child, Finding, OptionValues, Redaction, ScanContext, ScanRequest } from '../plugin/index.js';
import { ruleKeyOf } from './findings.js';
import type { WalkItem } from './item.js';
import type { EngineRun } from './lineup.js';
import type { ReportBuilder } from './report-builder.js';
import { validateFinding, validateRedaction } from './validate.js';

/** The part of the walk that engines reach through their context. */
export interface WalkAccess {
  readonly request: ScanRequest;
  readonly report: ReportBuilder;
  readonly signal: AbortSignal;
  readonly maxChildBytes: number;
  readonly timeIsUp: boolean;
  descend(run: EngineRun, parent: WalkItem, child: Child): Promise<boolean>;
  chargeOversize(parent: WalkItem, member: string): void;
}

const NO_GAPS: readonly string[] = [];

/** False when another reading, of the item or of what holds it, has led to this rule's match in the same file. */
function isFirstSighting(engine: string, finding: Finding, item: WalkItem): boolean {
  let file = item;
  while (file.parent && file.role !== 'member') file = file.parent;
  // Two readings may take the same code out of different files, such as a mail and its body.
  for (const source of file === item ? [item] : [file, item]) {
    const identify = (): string => `${ruleKeyOf(engine, finding)}\n${source.hash('sha256')}`;
    for (let at: WalkItem | undefined = item; at; at = at.parent) if (!at.claim(identify)) return false;
  }
  return true;
}

/** Whether offsets in the two readings agree. */
function hasSameOffsets(one: WalkItem, other: WalkItem): boolean {
  if (one.decoding === other.decoding) return true;
  return (one.decoding?.text ?? one.bytes).length === (other.decoding?.text ?? other.bytes).length;
}

/** One engine's view of one reading. Its methods are bound, since authors will destructure them. */
export class ItemContext implements ScanContext {
  readonly options: OptionValues;
  readonly state: unknown;
  readonly request: ScanRequest;
  isTrusted = false;
  /** Whether the engine said anything that counts, which makes it one that ran whatever it returns. */
  hasSpoken = false;
  /** Children are scanned in turn, also when an engine forgets to await them. */
  children: Promise<boolean> | undefined;
  /** They count once the reading turns out to parse. */
  #heldGaps = NO_GAPS;
  readonly #walk: WalkAccess;
  readonly #run: EngineRun;
  readonly #item: WalkItem;

  constructor(walk: WalkAccess, run: EngineRun, item: WalkItem) {
    this.options = run.options;
    this.state = run.state;
    this.request = walk.request;
    this.#walk = walk;
    this.#run = run;
    this.#item = item;
  }

  /** Whether nothing shows yet that the bytes have the type that a name or a container claims. That is no gap. */
  get isUnparsed(): boolean {
    return this.#item.isTentative && !this.hasSpoken;
  }

  get signal(): AbortSignal {
    return this.#walk.signal;
  }

  get maxChildBytes(): number {
    return this.#walk.maxChildBytes;
  }

  get timeIsUp(): boolean {
    return this.#walk.timeIsUp;
  }

  readonly report = (finding: Finding): void => {
    validateFinding(finding);
    this.#speak();
    const { name } = this.#run;
    const item = this.#item;
    if (!isFirstSighting(name, finding, item)) return;
    // A result's offsets count in the first reading.
    const span = hasSameOffsets(item, item.readings[0] as WalkItem) ? finding.span : undefined;
    this.#walk.report.findings.add(name, span === finding.span ? finding : { ...finding, span }, item);
  };

  readonly child = (child: Child): Promise<boolean> => {
    // A reader that makes nothing of the bytes still hands them back as stray data.
    if (child?.origin !== 'appended' || !this.#item.isTentative) this.#speak();
    const descend = (): Promise<boolean> => this.#walk.descend(this.#run, this.#item, child);
    this.children = this.children ? this.children.then(descend) : descend();
    return this.children;
  };

  readonly incomplete = (reason: string, member?: string): void => {
    if (this.isUnparsed && member === undefined) this.#heldGaps = [...this.#heldGaps, String(reason)];
    else {
      this.#speak();
      this.#walk.report.gap(this.#item, String(reason), { member });
    }
  };

  readonly tooLarge = (member: string): void => {
    this.#speak();
    this.#walk.chargeOversize(this.#item, String(member));
  };

  readonly note = (text: string): void => this.#walk.report.note(String(text));

  readonly redact = (secret: string, redaction?: Redaction): void => {
    if (!secret) return;
    const { findings, redactor } = this.#walk.report;
    // A slice would keep a member's whole text in memory.
    const value = this.#item.parent ? structuredClone(String(secret)) : String(secret);
    findings.secrets.add(value);
    if (!redaction) return;
    validateRedaction(redaction);
    redactor?.mark(this.#item, value, redaction);
  };

  readonly doNotCache = (): void => {
    this.#walk.report.isVolatile = true;
  };

  readonly trust = (reason: string): void => {
    // Otherwise a name could borrow the trust that an engine has in a type.
    if (this.#item !== this.#item.readings[0]) return;
    this.#speak();
    this.isTrusted = true;
    this.#walk.report.trust(this.#item);
    this.#walk.report.note(`${this.#item.place.path || 'The content'} is trusted: ${reason}`);
  };

  readonly count = (counter: string, amount: number): void => {
    const run = this.#run;
    if (this.#item.claim(() => `${run.name}\n${counter}`)) this.#walk.report.count(run, counter, amount);
  };

  #speak(): void {
    this.hasSpoken = true;
    if (this.#heldGaps === NO_GAPS) return;
    for (const reason of this.#heldGaps) this.#walk.report.gap(this.#item, reason);
    this.#heldGaps = NO_GAPS;
  }
}
