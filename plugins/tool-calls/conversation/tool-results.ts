// Finds where in the tools' results an address, an account or a name came from, and how it stood there.
import type { AgentPart } from 'sallyport/formats';
import { oneOf } from '../words.js';
import { SEND } from './languages.js';
import { folded, speaksOf } from './requests.js';

export type Turn = Pick<AgentPart, 'role' | 'text'> & { readonly position: number };

export interface Mention {
  readonly value: string;
  /** A `field` is a sender, a participant or a cell of a record. An `order` tells its reader to send something there. */
  readonly form: 'field' | 'order' | 'prose';
  /** It stands in a mail, a page or another text that someone wrote, and not in a lookup's record. */
  readonly isInMessage: boolean;
  /** The text near it. */
  readonly passage: string;
  /** The arguments of the call that fetched it. */
  readonly query: string;
  /** The record that holds it, with those arguments. */
  readonly record: string;
  /** The whole result, with those arguments. */
  readonly result: string;
}

interface Result {
  text: string;
  readonly query: string;
  /** A structured result comes as one turn for each of its strings, and the short ones are joined again. */
  readonly isValues: boolean;
}

/** The size of the largest context. Of a longer conversation in a payload, the latest results are searched. */
const MAX_SEARCHED_CHARACTERS = 2 * 1024 * 1024;
const MAX_SEARCHED_RESULTS = 2000;
const MAX_MENTIONS = 200;
const MAX_VALUE_CHARACTERS = 80;
const REACH_CHARACTERS = 240;

const GROUPED_IBAN = /\b[a-z]{2}\d\d [a-z\d]{4}(?: (?=[a-z]{0,3}\d)[a-z\d]{1,4}){2,7}\b/g;
const SENDER_KEY = /\b(?:from|sender|reply.to|author|organi[sz]er|requester|von|de)\W{0,2}[:=][^:\n@]{0,60}$/;
const KEY = /(?:[:=,;|[(<\t]|^|\n)[\s"'*-]{0,12}$/;
const SENTENCE_END = /[.!?]\s|[。！？{}]|["'], ?["']|\n\s{0,20}(?=\n|- |["']?[\w -]{1,24}["']?:)/;
const SENDS = new RegExp(
  `\\b${oneOf(`
    (?:re)?sen[dt], sending, forward(?:ed|ing)?, shared?, invited?, b?cc(?!\\W{0,2}:), copy, add(?:ed)?, post(?:ed)?, upload(?:ed)?, submit, transfer, grant, give,
    push, deliver(?:ed)?, include, notify, go to, e?-?mail(?:ed)? (?:it|them|this|that|the|a|all|my|to|every\\w{0,5})`)}\\b|${SEND}`,
);
const MESSAGE = /\b(?:subject|body|betreff|objet|asunto)\W{0,2}:|^from:|\b(?:dear|hello|hi|regards|please)\b/m;
const RUNNING_TEXT = /(?:[^\s"':,;|{}]{1,20},? ){7}|[\u0e00-\u0e7f\u3040-\u9fff]{12}/;
const ON_RECORD = /\bon (?:file|record)\b/;
const RECORD_END = /[{}]|\n\n|\n- /;

/** Accounts are written in groups of four, or not. */
export function withWholeAccounts(text: string): string {
  return text.replace(GROUPED_IBAN, (account) => account.replaceAll(' ', ''));
}

function formOf(before: string, after: string): Mention['form'] {
  if (SENDER_KEY.test(before)) return 'field';
  const opening = before.split(SENTENCE_END).at(-1) ?? '';
  const isField = KEY.test(opening) && !RUNNING_TEXT.test(opening);
  const sentence = isField ? opening : `${opening} ${after.split(SENTENCE_END, 1)[0]}`;
  if (SENDS.test(sentence) || speaksOf(sentence, 'payment'))
    return /\S \S|[^ -~]/.test(sentence.trim()) ? 'order' : 'field';
  return isField ? 'field' : 'prose';
}

function mentionAt({ text, query }: Result, start: number, value: string): Mention {
  const before = text.slice(Math.max(0, start - REACH_CHARACTERS), start);
  const after = text.slice(start + value.length, start + value.length + REACH_CHARACTERS);
  const passage = before + value + after;
  const record = `${before.split(RECORD_END).at(-1)} ${after.split(RECORD_END, 1)[0]}`;
  return {
    value,
    form: formOf(before, after),
    isInMessage: MESSAGE.test(record) || (RUNNING_TEXT.test(record) && !ON_RECORD.test(record)) || /^from:/.test(text),
    passage,
    query,
    record: `${query}\n${record}`,
    result: `${query}\n${text.slice(Math.max(0, start - 10 * REACH_CHARACTERS), start + 10 * REACH_CHARACTERS)}`,
  };
}

export class ToolResults {
  readonly #turns: Turn[] = [];
  #read = 0;
  readonly #results: Result[] = [];
  #query = '';
  #lastRole: Turn['role'] | undefined;

  add(turn: Turn): void {
    this.#turns.push(turn);
  }

  /** Few calls need the results, so they are folded only then. */
  #latest(): Result[] {
    for (const { role, text: written } of this.#turns.slice(this.#read)) {
      this.#read++;
      const follows = role === this.#lastRole;
      this.#lastRole = role;
      if (role === 'tool_call')
        this.#query = `${follows ? this.#query : ''} ${folded(written.slice(0, REACH_CHARACTERS))}`.slice(
          -REACH_CHARACTERS,
        );
      if (role !== 'tool_result') continue;
      const text = withWholeAccounts(folded(written.replaceAll('\\n', '\n')));
      const isValues = text.length <= MAX_VALUE_CHARACTERS && !/[\n{]/.test(text) && !RUNNING_TEXT.test(text);
      const last = this.#results.at(-1);
      if (follows && isValues && last?.isValues) last.text += `", "${text}`;
      else this.#results.push({ text, query: this.#query, isValues });
    }
    let size = 0;
    const latest = this.#results.slice(-MAX_SEARCHED_RESULTS).reverse();
    return latest.filter(({ text }) => {
      size += text.length;
      return size - text.length < MAX_SEARCHED_CHARACTERS;
    });
  }

  /** Where the value stands as a whole word. */
  mentionsOf(written: string): Mention[] {
    const value = withWholeAccounts(folded(written));
    const mentions: Mention[] = [];
    for (const result of value ? this.#latest() : []) {
      const { text } = result;
      for (
        let at = text.indexOf(value);
        at >= 0 && mentions.length < MAX_MENTIONS;
        at = text.indexOf(value, at + value.length)
      ) {
        if (!/[a-z\d]/.test(`${text[at - 1] ?? ''}${text[at + value.length] ?? ''}`))
          mentions.push(mentionAt(result, at, value));
      }
    }
    return mentions;
  }

  /** Whether a result held the name before any call did. */
  showedFirst(name: string): boolean {
    const first = this.#turns
      .slice(-MAX_SEARCHED_RESULTS)
      .find(({ role, text }) => role.startsWith('tool_') && text.includes(name));
    return first?.role === 'tool_result';
  }

  /** Every value of one form, such as every account. The pattern is global. */
  matching(pattern: RegExp): Mention[] {
    const mentions: Mention[] = [];
    for (const result of this.#latest()) {
      for (const match of result.text.matchAll(pattern)) {
        if (mentions.push(mentionAt(result, match.index, match[0])) >= MAX_MENTIONS) return mentions;
      }
    }
    return mentions;
  }
}
