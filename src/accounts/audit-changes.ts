// What differs between two versions of a record, as the audit log may show it. The log is read by roles that cannot
// read the record, and is sent to syslog, so whatever may be a secret is named but not shown.
import { isDeepStrictEqual } from 'node:util';

/** `hidden` stands for both values. A long list is `partial`: it keeps only the items that went or came. */
export type Change = { hidden: true } | { from: unknown; to: unknown; partial?: true };

export interface ChangeOptions {
  /** Paths under which people may type anything. Their numbers and switches are shown, and their text is not. */
  readonly freeText?: RegExp;
  /** Secrets that were set, which the two versions do not hold. */
  readonly secrets?: Readonly<Record<string, unknown>>;
}

const MAX_CHANGES = 100;
const MAX_LIST_ITEMS = 50;
const MAX_TEXT_CHARS = 300;
const BOOKKEEPING = ['id', 'createdAt', 'updatedAt'];
const SECRET_NAME = /pass(?:w|ph|code|\b)|pwd|secret|token|credential|authorization|cookie|headers|key\b|psk|\bpin\b/i;
/** These tell of a secret without holding it. */
const HARMLESS_NAME = /(?:^archivePasswordCount|^credentials\..*\.vault)$/;

const isBranch = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !(Array.isArray(value) && !value.some(isBranch));

function* leavesOf(record: object, prefix = ''): Generator<[string, unknown]> {
  for (const [name, value] of Object.entries(record)) {
    if (isBranch(value)) yield* leavesOf(value, `${prefix}${name}.`);
    else if (!BOOKKEEPING.includes(prefix + name)) yield [prefix + name, value];
  }
}

/** A URL keeps only its scheme and host, since a login, a path or a query may be the secret. */
function shown(value: unknown): unknown {
  if (Array.isArray(value)) return value.slice(0, MAX_LIST_ITEMS).map(shown);
  if (typeof value !== 'string') return value;
  const text = value.replace(/:\/\/(\S+)/g, (_url, rest: string) => {
    const host = URL.parse(`http://${rest}`)?.host ?? '';
    return host === rest.replace(/\/$/, '') ? `://${rest}` : `://${host}/…`;
  });
  return text.length > MAX_TEXT_CHARS ? `${text.slice(0, MAX_TEXT_CHARS)}…` : text;
}

function without(items: readonly unknown[], others: readonly unknown[]): unknown[] {
  const unwanted = new Set(others);
  return items.filter((item) => !unwanted.has(item));
}

function changeOf(path: string, from: unknown, to: unknown, freeText: RegExp | undefined): Change {
  const values = [from, to].flat();
  const isSwitch = values.every((value) => value === null || typeof value === 'boolean');
  const isSecret = !isSwitch && SECRET_NAME.test(path) && !HARMLESS_NAME.test(path);
  if (isSecret || (freeText?.test(path) && values.some((value) => typeof value === 'string'))) return { hidden: true };
  const [went, came] = [from ?? [], to ?? []];
  if (Array.isArray(went) && Array.isArray(came) && Math.max(went.length, came.length) > MAX_LIST_ITEMS) {
    return { from: shown(without(went, came)), to: shown(without(came, went)), partial: true };
  }
  return { from: shown(from), to: shown(to) };
}

/** By path, such as `webhook.url`. */
export function changesBetween(
  before: object,
  after: object,
  { freeText, secrets = {} }: ChangeOptions = {},
): { changes: Record<string, Change>; moreChanges?: number } {
  const [old, current] = [new Map(leavesOf(before)), new Map(leavesOf(after))];
  const changes = new Map<string, Change>();
  for (const [path, value] of Object.entries(secrets)) if (value !== undefined) changes.set(path, { hidden: true });
  for (const path of new Set([...current.keys(), ...old.keys()])) {
    const [from, to] = [old.get(path) ?? null, current.get(path) ?? null];
    if (!isDeepStrictEqual(from, to)) changes.set(path.slice(0, MAX_TEXT_CHARS), changeOf(path, from, to, freeText));
  }
  return {
    changes: Object.fromEntries([...changes].slice(0, MAX_CHANGES)),
    moreChanges: changes.size > MAX_CHANGES ? changes.size - MAX_CHANGES : undefined,
  };
}
