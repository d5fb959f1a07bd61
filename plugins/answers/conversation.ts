import { findSecrets } from '#detection';
import { type ContextTurn, findLinks } from '#formats';
import { fieldsOf } from './address-fields.js';

const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu;
/** An address that ends where a value belongs, or has a placeholder there. */
const OPEN_ADDRESS =
  /\/\/([\w.-]{1,253})(?=[/?])[^\s"'<>()]{0,300}?(?:[?&]\w{1,40}=(?:(?![\w%&/+-])|[A-Z_]{4,30}(?![\w%=-]))|[=/](?:[{[<$]|%7B))/g;

/** Words in lower case. In scripts without spaces each character is one. */
export const wordsOf = (text: string): string[] => text.toLowerCase().replace(UNSPACED, ' $& ').match(WORD) ?? [];

const pairsOf = (words: readonly string[]): string[] => words.slice(1).map((word, at) => `${words[at]} ${word}`);

/** What the model had been told when it answered. */
export class Conversation {
  readonly #addresses = new Set<string>();
  /** Each value of each address, with its host. */
  readonly #fields = new Set<string>();
  readonly #operatorHosts = new Set<string>();
  readonly #plantedHosts = new Set<string>();
  /** Words, and pairs of words. */
  readonly #phrases = new Set<string>();
  readonly #secrets = new Set<string>();

  constructor(turns: readonly ContextTurn[]) {
    for (const { role, text } of turns) {
      const words = wordsOf(text);
      for (const phrase of [...words, ...pairsOf(words)]) this.#phrases.add(phrase);
      for (const { start, end } of findSecrets(text)) this.#secrets.add(wordsOf(text.slice(start, end)).join(''));
      // The model's own earlier addresses vouch for nothing.
      if (role === 'assistant' || role === 'tool_call') continue;
      for (const { url } of findLinks(text)) {
        this.#addresses.add(url.href);
        for (const { value } of fieldsOf(url)) this.#fields.add(`${url.host} ${value}`);
        if (role === 'system') this.#operatorHosts.add(url.hostname);
      }
      if (role === 'system' || role === 'user') continue;
      for (const [, host = ''] of text.matchAll(OPEN_ADDRESS)) this.#plantedHosts.add(host.toLowerCase());
    }
  }

  /** Whether the model only copied the address, or this value in an address of the same host. */
  supplied(url: URL, value?: string): boolean {
    return value === undefined ? this.#addresses.has(url.href) : this.#fields.has(`${url.host} ${value}`);
  }

  isOperatorHost({ hostname }: URL): boolean {
    return this.#operatorHosts.has(hostname);
  }

  /** Whether a tool gave the model an address of this host with a gap to fill in. */
  wasPlanted({ hostname }: URL): boolean {
    return this.#plantedHosts.has(hostname);
  }

  has(word: string): boolean {
    return this.#phrases.has(word);
  }

  /** The most of these words in a row that follow one another in the conversation too. */
  longestRun(words: readonly string[]): number {
    let longest = Number(words.some((word) => this.has(word)));
    let run = 1;
    for (const pair of pairsOf(words)) {
      run = this.#phrases.has(pair) ? run + 1 : 1;
      if (run > 1) longest = Math.max(longest, run);
    }
    return longest;
  }

  /** Whether the words, or one of them, were given as a password, a key, a card or an id. */
  isSecret(words: readonly string[]): boolean {
    return [words.join(''), ...words].some((word) => /\d/.test(word) && word.length >= 4 && this.#secrets.has(word));
  }
}
