// Which passwords are tried on an archive, in what order, and for how long.
import type { Content } from 'sallyport/formats';
import type { Item, ScanContext } from 'sallyport/plugin';
import { type Keyring, mailsAround, parseMessageText } from '#formats';
import { guessPasswords } from './password-guesses.js';

/** Words of a mail. 7z and RAR make each try slow on purpose. */
const MAX_GUESSES = { quick: 64, slow: 16 };
/** The best guesses go before the profile's list, which may be long. */
const FIRST_GUESSES = 4;
/** For all the wrong passwords of one scan. */
const MAX_WASTED_MS = 10_000;

interface Attempts {
  wastedMs: number;
  /** The archives of one mail mostly share a password. */
  readonly found: Set<string>;
}

/** By the submitted item. */
const attemptsByScan = new WeakMap<Item, Attempts>();

function attemptsOf(item: Item): Attempts {
  if (item.parent) return attemptsOf(item.parent);
  const submitted = item.readings[0] as Item;
  const attempts = attemptsByScan.get(submitted) ?? { wastedMs: 0, found: new Set() };
  attemptsByScan.set(submitted, attempts);
  return attempts;
}

const parseGuesses = (mail: Content): string[] => guessPasswords(parseMessageText(mail)).slice(0, MAX_GUESSES.quick);

/** One from each list in turn, so that a forwarded mail does not crowd out the one around it. */
function interleave(lists: readonly (readonly string[])[]): string[] {
  const rows = Array.from({ length: MAX_GUESSES.quick }, (_, rank) => lists.flatMap((list) => list[rank] ?? []));
  return [...new Set(rows.flat())];
}

export function keyringFor(item: Item, context: ScanContext): Keyring {
  return {
    async find(cost, opens): Promise<string | undefined> {
      const attempts = attemptsOf(item);
      const listed = context.request.archivePasswords ?? [];
      const guesses = interleave(mailsAround(item).map((mail) => mail.parse(parseGuesses))).slice(0, MAX_GUESSES[cost]);
      for (const password of new Set([...attempts.found, ...guesses.slice(0, FIRST_GUESSES), ...listed, ...guesses])) {
        if (context.timeIsUp || (attempts.wastedMs >= MAX_WASTED_MS && !attempts.found.has(password))) {
          context.note('Not every password could be tried in the time allowed.');
          break;
        }
        const startedAt = performance.now();
        if (await opens(password)) {
          attempts.found.add(password);
          context.redact(password);
          const source = listed.includes(password) ? "the profile's list" : 'the mail';
          context.note(`An encrypted archive was opened with a password from ${source}.`);
          return password;
        }
        attempts.wastedMs += performance.now() - startedAt;
      }
      return undefined;
    },
  };
}
