import type { Gap, Place, ScanReport } from '../base/scan-report.js';
import type { Engine, Section, Technique } from '../plugin/index.js';
import { clip } from './excerpt.js';
import { FindingList } from './findings.js';
import type { WalkItem } from './item.js';
import { hashesOf, MemberList } from './members.js';
import { Redactor } from './redaction/redactor.js';

const MAX_PLACES = 100;
const MAX_NOTES = 20;
const MAX_REMARK_CHARS = 400;

/** Gathers what the engines say during one scan. */
export class ReportBuilder {
  readonly findings = new FindingList();
  /** Absent when no history is kept. */
  readonly members: MemberList | undefined;
  readonly trusted = new Set<string>();
  /** Present when the caller wants the payload back, redacted. */
  readonly redactor: Redactor | undefined;
  isVolatile = false;
  readonly #root: WalkItem;
  readonly #gaps = new Map<string, Gap>();
  readonly #minimal: Place[] = [];
  readonly #notes = new Set<string>();
  readonly #used = new Set<Engine>();
  readonly #techniques = new Set<Technique>();
  readonly #counters = new Map<Engine, Record<string, number>>();

  constructor(root: WalkItem, redact = false, isUnrecorded = false) {
    this.members = isUnrecorded ? undefined : new MemberList();
    this.#root = root;
    this.redactor = redact ? new Redactor(root) : undefined;
  }

  gap(item: WalkItem, reason: string, { failed = false, member }: { failed?: boolean; member?: string } = {}): void {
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
    if (this.#notes.size < MAX_NOTES) this.#notes.add(clip(text, MAX_REMARK_CHARS));
  }

  ran(engine: Engine, item: WalkItem, succeeded: boolean): void {
    this.#used.add(engine);
    this.redactor?.ran(engine, item);
    if (succeeded && engine.technique && item.depth === 0) this.#techniques.add(engine.technique);
  }

  count(engine: Engine, counter: string, amount: number): void {
    const counters = this.#counters.get(engine) ?? {};
    counters[counter] = (counters[counter] ?? 0) + amount;
    this.#counters.set(engine, counters);
  }

  build(enginesDisabled: readonly string[], work: ScanReport['work'], denied: ScanReport['denied']): ScanReport {
    const { findings, leftOut } = this.findings.close();
    if (leftOut > 0) this.#notes.add(`${leftOut} repeated or lesser findings are not listed.`);
    const sections: Record<string, { section: Section; counters: Record<string, number> }> = {};
    for (const engine of this.#used) {
      if (!engine.section) continue;
      sections[engine.name] = { section: engine.section, counters: this.#counters.get(engine) ?? {} };
    }
    const { id, mime, extensions } = this.#root.type;
    // V8 is slow to add to an object that starts with a spread.
    const { size, md5, sha1, sha256 } = this.members
      ? hashesOf(this.#root)
      : { size: this.#root.size, md5: '', sha1: '', sha256: this.#root.hash('sha256') };
    return {
      size,
      md5,
      sha1,
      sha256,
      members: this.members?.members ?? [],
      type: { id, mime, extensions },
      findings,
      gaps: [...this.#gaps.values()],
      minimal: this.#minimal,
      trusted: [...this.trusted],
      notes: [...this.#notes],
      enginesUsed: [...this.#used].map((engine) => engine.name),
      enginesDisabled,
      isVolatile: this.isVolatile || [...this.#used].some((engine) => engine.cacheable === false),
      techniques: [...this.#techniques],
      sections,
      work,
      ...(this.redactor && this.#gaps.size === 0 && { redacted: this.redactor.finish() }),
      ...(denied && { denied }),
    };
  }
}
