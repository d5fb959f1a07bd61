import { matchesOf } from '../../detection/text/matches.js';

const PLACEHOLDER = /<[A-Z][A-Z\d_]{0,200}>/g;

/** Hands out `<EMAIL_1>`, `<EMAIL_2>` and so on: one for each value, and none that the text holds already. */
export class Placeholders {
  readonly #taken = new Set<string>();
  readonly #byValue = new Map<string, string>();
  readonly #countByType = new Map<string, number>();

  constructor(text: string) {
    for (const [placeholder] of matchesOf(PLACEHOLDER, text)) this.#taken.add(placeholder);
  }

  of(type: string, value: string): string {
    let placeholder = this.#byValue.get(value);
    if (placeholder) return placeholder;
    const name = type.toUpperCase().replace(/[^A-Z\d]+/g, '_');
    let count = this.#countByType.get(name) ?? 0;
    do placeholder = `<${name}_${++count}>`;
    while (this.#taken.has(placeholder));
    this.#countByType.set(name, count);
    this.#byValue.set(value, placeholder);
    return placeholder;
  }
}
