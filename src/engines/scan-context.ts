import type { Child, Engine, Finding, OptionValues, ScanContext, ScanRequest } from '../plugin/index.js';
import type { WalkItem } from './item.js';
import type { ReportBuilder } from './report-builder.js';

/** An engine with the options of this scan, and the time that it has used. */
export interface EngineRun {
  readonly engine: Engine;
  readonly options: OptionValues;
  readonly state: unknown;
  spentMs: number;
}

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

/** One engine's view of one item. Its methods are bound, since authors will destructure them. */
export class ItemContext implements ScanContext {
  readonly options: OptionValues;
  readonly state: unknown;
  readonly request: ScanRequest;
  isTrusted = false;
  /** Whether the engine said anything that counts, which makes it one that ran whatever it returns. */
  hasSpoken = false;
  /** Children are scanned in turn, also when an engine forgets to await them. */
  children: Promise<boolean> | undefined;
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
    this.hasSpoken = true;
    this.#walk.report.findings.add(this.#run.engine.name, finding, this.#item);
  };

  readonly child = (child: Child): Promise<boolean> => {
    this.hasSpoken = true;
    const descend = (): Promise<boolean> => this.#walk.descend(this.#run, this.#item, child);
    this.children = this.children ? this.children.then(descend) : descend();
    return this.children;
  };

  readonly incomplete = (reason: string, member?: string): void => {
    this.hasSpoken = true;
    this.#walk.report.gap(this.#item, String(reason), { member });
  };

  readonly tooLarge = (member: string): void => {
    this.hasSpoken = true;
    this.#walk.chargeOversize(this.#item, String(member));
  };

  readonly note = (text: string): void => this.#walk.report.note(String(text));

  readonly trust = (reason: string): void => {
    this.hasSpoken = true;
    this.isTrusted = true;
    this.#walk.report.trusted.add(this.#item.hash('sha256'));
    this.#walk.report.note(`${this.#item.place.path || 'The content'} is trusted: ${reason}`);
  };

  readonly count = (counter: string, amount: number): void => {
    this.#walk.report.count(this.#run.engine, counter, amount);
  };
}
