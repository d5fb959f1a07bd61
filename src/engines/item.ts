import type { Place } from '../base/scan-report.js';
import { CachedContent, type KnownFacts } from '../formats/content.js';
import type { Item } from '../plugin/index.js';
import { masked } from './excerpt.js';

const MAX_NAME_CHARS = 400;

export class WalkItem extends CachedContent implements Item {
  readonly role: Item['role'];
  readonly parent: WalkItem | undefined;
  readonly depth: number;
  #place: Place | undefined;

  constructor(bytes: Buffer, name: string, known: KnownFacts, role: Item['role'] = 'submitted', parent?: WalkItem) {
    super(bytes, name, known);
    this.role = role;
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** Worked out on demand, so that a member about which nothing is said is not hashed. */
  get place(): Place {
    this.#place ??= {
      path: this.parent?.pathOf(this.name) ?? '',
      lineage: [...(this.parent?.place.lineage ?? []), this.hash('sha256')],
    };
    return this.#place;
  }

  pathOf(member: string): string {
    const name = masked(member, MAX_NAME_CHARS) || '(unnamed)';
    return this.parent ? `${this.place.path}!/${name}` : name;
  }
}
