// The items of a scan. Each reading of some bytes is an item of its own to the engines, and all share one place.
import type { Place } from '../base/scan-report.js';
import { CachedContent, type Hashes } from '../formats/content.js';
import { isInterpreted, type Proposer, type Reading, readingsOf } from '../formats/file-type/readings.js';
import { isNarrowText, isPaddedProse } from '../formats/file-type/text-shape.js';
import type { Child, Item, Origin } from '../plugin/index.js';
import { masked } from './excerpt.js';
import type { ScanJob } from './job.js';

const MAX_NAME_CHARS = 400;

type Kin = Pick<Item, 'role' | 'origin'>;

/** What the readings of some bytes have in common. */
interface Shared extends Kin {
  readonly bytes: Buffer;
  readonly name: string;
  readonly siblings?: readonly string[];
  readonly parent: WalkItem | undefined;
  readonly hashes: Hashes;
  /** Of an oversized file, whose `bytes` are only its start. */
  readonly size?: number;
  /** Paths are stored and a payload's text is not, so members that such a text names are numbered instead. */
  readonly hidesNames: boolean;
  readonly readings: WalkItem[];
  place?: Place;
  memberNumbers?: Map<string, number>;
  /** Which reading first came up with a finding or a child. */
  claims?: Map<string, WalkItem>;
}

export class WalkItem extends CachedContent implements Item {
  readonly role: Item['role'];
  readonly origin: Origin | undefined;
  readonly siblings: readonly string[];
  readonly parent: WalkItem | undefined;
  readonly depth: number;
  readonly proposedBy: Proposer;
  readonly readings: readonly WalkItem[];
  readonly #shared: Shared;

  constructor(shared: Shared, reading: Reading) {
    super(shared.bytes, shared.name, reading, shared.hashes);
    this.role = shared.role;
    this.origin = shared.origin;
    this.siblings = shared.siblings ?? [];
    this.parent = shared.parent;
    this.depth = shared.parent ? shared.parent.depth + 1 : 0;
    this.proposedBy = reading.proposedBy;
    this.readings = shared.readings;
    this.#shared = shared;
  }

  get size(): number {
    return this.#shared.size ?? this.bytes.length;
  }

  get isInTextPayload(): boolean {
    return this.#shared.hidesNames;
  }

  /** Whether only a name or a container speaks for this reading, and the bytes may not parse as its type. */
  get isTentative(): boolean {
    return this.proposedBy !== 'bytes' && this !== this.readings[0] && !isInterpreted(this.type);
  }

  /** Worked out on demand, so that a member about which nothing is said is not hashed. */
  get place(): Place {
    this.#shared.place ??= {
      path: this.parent?.pathOf(this.name, this) ?? '',
      lineage: [...(this.parent?.place.lineage ?? []), this.hash('sha256')],
    };
    return this.#shared.place;
  }

  pathOf(member: string, { role, origin }: Kin = { role: 'member', origin: undefined }): string {
    const isEnginesName = role === 'text' || (role === 'code' && this.type.isText) || origin === 'decoded';
    const isHidden = this.#shared.hidesNames && !isEnginesName;
    const name = isHidden ? this.#numbered(member) : masked(member, MAX_NAME_CHARS) || '(unnamed)';
    return this.parent ? `${this.place.path}!/${name}` : name;
  }

  /** False when another reading of these bytes came up with the same thing first. */
  claim(identify: () => string): boolean {
    if (this.readings.length === 1) return true;
    this.#shared.claims ??= new Map();
    const key = identify();
    if (!this.#shared.claims.has(key)) this.#shared.claims.set(key, this);
    return this.#shared.claims.get(key) === this;
  }

  /** The first reading of what lies inside this item. */
  child(bytes: Buffer, { name, content, role = 'member', type, charset, origin, siblings }: Child): WalkItem {
    const text = typeof content === 'string' ? content : undefined;
    const { hidesNames } = this.#shared;
    const shared = {
      bytes,
      name: String(name),
      role,
      origin,
      siblings,
      parent: this,
      hashes: { sha256: undefined, md5: undefined, sha1: undefined },
      size: undefined,
      hidesNames,
      readings: [],
    };
    return firstOf(shared, readingsOf(bytes, { name: shared.name, type, charset, text }));
  }

  #numbered(member: string): string {
    this.#shared.memberNumbers ??= new Map();
    const numbers = this.#shared.memberNumbers;
    const number = numbers.get(member) ?? numbers.size + 1;
    numbers.set(member, number);
    return `member-${number}${/\.[a-z\d]{1,4}$/i.exec(member)?.[0] ?? ''}`;
  }
}

function firstOf(shared: Shared, readings: readonly Reading[]): WalkItem {
  for (let at = 0; at < readings.length; at++) shared.readings.push(new WalkItem(shared, readings[at] as Reading));
  return shared.readings[0] as WalkItem;
}

/** The first reading of what was submitted. */
export function submittedItem(bytes: Buffer, job: ScanJob): WalkItem {
  const { name, sha256, isText, mediaType, request, oversized } = job;
  const isPayload = request.scanType === 'payload';
  // A model is shown a payload's characters, whatever format they spell. A caller's offsets count a byte order mark.
  const readings = readingsOf(bytes, {
    name,
    type: mediaType,
    text: isText ? bytes.toString() : undefined,
    isText: isPayload && (isNarrowText(bytes) || isPaddedProse(bytes)),
  });
  const hidesNames = isPayload && readings.some(({ type, proposedBy }) => type.isText && proposedBy === 'bytes');
  const hashes = { sha256, md5: oversized?.md5, sha1: oversized?.sha1 };
  const size = oversized && job.size;
  return firstOf(
    {
      bytes,
      name,
      role: 'submitted',
      origin: undefined,
      siblings: undefined,
      parent: undefined,
      hashes,
      size,
      hidesNames,
      readings: [],
    },
    readings,
  );
}
