// The hashes of the files inside a scan. History keeps them.
import type { FileHashes, Member } from '../base/scan-report.js';
import { clip } from './excerpt.js';
import type { WalkItem } from './item.js';

const MAX_NAME_CHARS = 200;

const hashesOf = (item: WalkItem): FileHashes => ({
  size: item.size,
  md5: item.hash('md5'),
  sha1: item.hash('sha1'),
  sha256: item.hash('sha256'),
});

const pathWithin = (container: WalkItem, item: WalkItem): string =>
  item.place.path.slice(container.parent ? `${container.place.path}!/`.length : 0);

const nameWithin = (container: WalkItem, { parent, name }: WalkItem): string =>
  parent && parent !== container ? `${nameWithin(container, parent)}!/${name}` : name;

export class MemberList {
  readonly members: Member[] = [];
  /** By the container's index and the member's hash: copies in one container are listed once. */
  readonly #indexes = new Map<string, number>();
  readonly #listed = new WeakMap<WalkItem['readings'], number>();

  /** Masking a name costs more than its hashes, so a file's are masked only if they come to be shown. */
  add(item: WalkItem, isPayload: boolean): void {
    // A short piece of a payload's text, such as a password in base64, could be guessed from its hash.
    if (item.role !== 'member' || (item.isInTextPayload && item.type.isText)) return;
    let container = item.parent as WalkItem;
    while (container.parent && !this.#listed.has(container.readings)) container = container.parent;
    const parent = this.#listed.get(container.readings);
    const key = `${parent} ${item.hash('sha256')}`;
    const index = this.#indexes.get(key) ?? this.members.length;
    this.#listed.set(item.readings, index);
    if (index < this.members.length) return;
    this.#indexes.set(key, index);
    const name = isPayload ? pathWithin(container, item) : nameWithin(container, item);
    this.members.push({ name: clip(name, MAX_NAME_CHARS), parent, ...hashesOf(item) });
  }
}
