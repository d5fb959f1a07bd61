import type { Place } from '../base/scan-report.js';
import { CachedContent, type KnownFacts } from '../formats/content.js';
import { decodeText, detectEncoding } from '../formats/encoding.js';
import { detectType } from '../formats/file-type/detect.js';
import type { Child, Item } from '../plugin/index.js';
import { masked } from './excerpt.js';
import type { ScanJob } from './job.js';

const MAX_NAME_CHARS = 400;
/** What a file that was encoded in a text is called, having no name of its own. */
const EMBEDDED_NAME = /^embedded-\d{1,9}\.\w{1,8}$/;

export class WalkItem extends CachedContent implements Item {
  readonly role: Item['role'];
  readonly parent: WalkItem | undefined;
  readonly depth: number;
  /** Paths are stored and a payload's text is not, so members that such a text names are numbered instead. */
  hidesNames: boolean;
  #place: Place | undefined;
  #memberNumbers: Map<string, number> | undefined;

  constructor(bytes: Buffer, name: string, known: KnownFacts, role: Item['role'] = 'submitted', parent?: WalkItem) {
    super(bytes, name, known);
    this.role = role;
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
    this.hidesNames = parent?.hidesNames ?? false;
  }

  /** Worked out on demand, so that a member about which nothing is said is not hashed. */
  get place(): Place {
    this.#place ??= {
      path: this.parent?.pathOf(this.name, this.role) ?? '',
      lineage: [...(this.parent?.place.lineage ?? []), this.hash('sha256')],
    };
    return this.#place;
  }

  pathOf(member: string, role: Item['role'] = 'member'): string {
    const isEnginesName = role === 'text' || (role === 'code' && this.type.isText) || EMBEDDED_NAME.test(member);
    const isHidden = this.hidesNames && !isEnginesName;
    const name = isHidden ? this.#numbered(member) : masked(member, MAX_NAME_CHARS) || '(unnamed)';
    return this.parent ? `${this.place.path}!/${name}` : name;
  }

  #numbered(member: string): string {
    this.#memberNumbers ??= new Map();
    const number = this.#memberNumbers.get(member) ?? this.#memberNumbers.size + 1;
    this.#memberNumbers.set(member, number);
    return `member-${number}${/\.[a-z\d]{1,4}$/i.exec(member)?.[0] ?? ''}`;
  }
}

/** Text stays text, although control characters or a file's magic number would have it taken for something else. */
function factsOfText(bytes: Buffer, name: string, text: string): KnownFacts {
  const type = detectType(bytes, name);
  return { text, type: type.isText ? type : { ...type, isText: true } };
}

export function submittedItem(bytes: Buffer, { name, sha256, isText, request }: ScanJob): WalkItem {
  const encoding = isText ? 'utf-8' : request.scanType === 'payload' && detectEncoding(bytes);
  // Latin-1 is only the fallback for bytes that are not valid in any other encoding.
  if (!encoding || encoding === 'latin1') return new WalkItem(bytes, name, { sha256 });
  // A caller's offsets count every character that it sent, a byte order mark included.
  const text = isText ? bytes.toString() : decodeText(bytes, encoding);
  const item = new WalkItem(bytes, name, { sha256, ...factsOfText(bytes, name, text) });
  item.hidesNames = request.scanType === 'payload';
  return item;
}

export function childItem(bytes: Buffer, { name, content, role = 'member' }: Child, parent: WalkItem): WalkItem {
  const known = typeof content === 'string' ? factsOfText(bytes, String(name), content) : {};
  return new WalkItem(bytes, String(name), known, role, parent);
}
