import type { Gap, Place, ScanReport } from '../base/scan-report.js';
import type { Section, Technique } from '../plugin/index.js';
import { clip } from './excerpt.js';
import { FindingList } from './findings.js';
import type { WalkItem } from './item.js';
import type { EngineRun } from './lineup.js';
import { MemberList } from './members.js';
import { Redactor } from './redaction/redactor.js';

const MAX_PLACES = 100;
const MAX_NOTES = 20;
const MAX_REMARK_CHARS = 400;

const addNew = <Value>(list: Value[], value: Value): unknown => list.includes(value) || list.push(value);

/** Gathers what the engines say during one scan. */
export class ReportBuilder {
  readonly findings = new FindingList();
  /** Absent when no history is kept. */
  readonly members: MemberList | undefined;
  /** Present when the caller wants the payload back, redacted. */
  readonly redactor: Redactor | undefined;
  isVolatile = false;
  readonly #root: WalkItem;
  /** Most scans need none of these three. */
  #gaps: Map<string, Gap> | undefined;
  #trusted: Set<string> | undefined;
  #counters: Map<EngineRun, Record<string, number>> | undefined;
  readonly #minimal: Place[] = [];
  readonly #notes: string[] = [];
  readonly #used: EngineRun[] = [];
  readonly #techniques: Technique[] = [];

  constructor(root: WalkItem, redact = false, isUnrecorded = false) {
    this.members = isUnrecorded ? undefined : new MemberList();
    this.#root = root;
    this.redactor = redact ? new Redactor(root) : undefined;
  }

  gap(item: WalkItem, reason: string, { failed = false, member }: { failed?: boolean; member?: string } = {}): void {
    this.#gaps ??= new Map();
    // Past the limit gaps are pinned on the submitted content, where no allowed member can hide them.
    const gap: Gap =
      this.#gaps.size < MAX_PLACES
        ? {
            path: member === undefined ? item.place.path : item.pathOf(member),
            lineage: item.place.lineage,
            reason: clip(reason, MAX_REMARK_CHARS),
            failed,
          }
        : { ...this.#root.place, reason: failed ? 'further engine failures' : 'further content was skipped', failed };
    this.#gaps.set(`${gap.path}\n${gap.lineage.at(-1)}\n${gap.reason}`, gap);
  }

  minimal(item: WalkItem): void {
    if (this.#minimal.length > MAX_PLACES) return;
    const { path, lineage } = item.place;
    this.#minimal.push({ path, lineage: this.#minimal.length < MAX_PLACES ? lineage : lineage.slice(0, 1) });
  }

  note(text: string): void {
    if (this.#notes.length < MAX_NOTES) addNew(this.#notes, clip(text, MAX_REMARK_CHARS));
  }

  trust(item: WalkItem): void {
    this.#trusted ??= new Set();
    this.#trusted.add(item.hash('sha256'));
  }

  ran(engine: EngineRun, item: WalkItem, succeeded: boolean): void {
    addNew(this.#used, engine);
    this.isVolatile ||= engine.cacheable === false;
    this.redactor?.ran(engine.name, item);
    if (succeeded && engine.technique && item.depth === 0) addNew(this.#techniques, engine.technique);
  }

  count(engine: EngineRun, counter: string, amount: number): void {
    this.#counters ??= new Map();
    const counters = this.#counters.get(engine) ?? {};
    counters[counter] = (counters[counter] ?? 0) + amount;
    this.#counters.set(engine, counters);
  }

  build(enginesDisabled: readonly string[], work: ScanReport['work'], denied: ScanReport['denied']): ScanReport {
    const { findings, leftOut } = this.findings.close();
    if (leftOut > 0) addNew(this.#notes, `${leftOut} repeated or lesser findings are not listed.`);
    const sections: Record<string, { section: Section; counters: Record<string, number> }> = {};
    const enginesUsed = this.#used.map((engine) => {
      const { name, section } = engine;
      if (section) sections[name] = { section, counters: this.#counters?.get(engine) ?? {} };
      return name;
    });
    const root = this.#root;
    const { id, mime, extensions } = root.type;
    return {
      size: root.size,
      md5: this.members && root.hash('md5'),
      sha1: this.members && root.hash('sha1'),
      sha256: root.hash('sha256'),
      members: this.members?.members,
      type: { id, mime, extensions },
      findings,
      gaps: this.#gaps ? [...this.#gaps.values()] : [],
      minimal: this.#minimal,
      trusted: this.#trusted ? [...this.#trusted] : [],
      notes: this.#notes,
      enginesUsed,
      enginesDisabled,
      isVolatile: this.isVolatile,
      techniques: this.#techniques,
      sections,
      work,
      redacted: this.#gaps ? undefined : this.redactor?.finish(),
      denied,
    };
  }
}
