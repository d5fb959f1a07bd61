// STIX 2.1 and 2.0 indicators. An alternative of a pattern is taken only when all that it asks for can be checked.
import type { HashAlgorithm } from 'sallyport/formats';
import { ANY_SIZE } from '#detection';
import {
  cleanLabel,
  type Entry,
  type FeedObject,
  type JsonObject,
  parseFlag,
  skipped,
  textOf,
  type Verdict,
} from './entry.js';
import { parseHash, parseIndicator } from './indicator.js';
import { type Alternative, type Comparison, parsePattern } from './stix-pattern.js';
import { parseTimes } from './time.js';

type Match = Pick<Entry, 'indicator' | 'conditions'>;

const STRONGEST_FIRST: readonly HashAlgorithm[] = ['sha256', 'sha1', 'md5'];
const ADDRESS_PATH = /^(url|domain-name|ipv[46]-addr):value$|^network-traffic:(src|dst)_ref\.value$/;
/** As in `dst_ref.type = 'ipv4-addr' AND dst_ref.value = '…'`, where the value says as much. */
const ADDRESS_TYPE_PATH = /^network-traffic:(src|dst)_ref\.type$/;
const UNSUPPORTED = 'pattern that needs more than a hash or an address';

function readFile(comparisons: Alternative): Match | undefined {
  const digests: Partial<Record<HashAlgorithm, string>> = {};
  const asked = new Map<string, string>();
  let size: number | undefined;
  for (const { path, operator, value } of comparisons) {
    const property = path.replace(/^file:|-/g, '');
    const wanted = value.toLowerCase();
    if (operator !== '=' || (asked.get(property) ?? wanted) !== wanted) return undefined;
    asked.set(property, wanted);
    const algorithm = STRONGEST_FIRST.find((one) => property === `hashes.${one}`);
    if (algorithm) {
      const hash = parseHash(wanted);
      if (hash?.kind !== 'hash' || hash.algorithm !== algorithm)
        throw new SyntaxError(`Its ${algorithm} is no such hash`);
      digests[algorithm] = wanted;
    } else if (property === 'size' && /^\d+$/.test(value) && Number(value) < ANY_SIZE) size = Number(value);
    // Any other digest, such as ssdeep, follows from the bytes that these identify.
    else if (!property.startsWith('hashes.')) return undefined;
  }
  const algorithm = STRONGEST_FIRST.find((one) => digests[one]);
  if (!algorithm) return undefined;
  const { [algorithm]: hex = '', ...others } = digests;
  const conditions = Object.keys(others).length > 0 ? { digests: others } : undefined;
  return { indicator: { kind: 'hash', algorithm, hex, size }, conditions };
}

function readAddress(comparisons: Alternative): Match | undefined {
  const [{ path, operator, value }, ...others] = comparisons.toSorted(
    (one, other) => Number(ADDRESS_TYPE_PATH.test(one.path)) - Number(ADDRESS_TYPE_PATH.test(other.path)),
  ) as [Comparison, ...Comparison[]];
  const isOwnType = (other: Comparison): boolean =>
    other.operator === '=' && other.path === path.replace(/_ref\.value$/, '_ref.type') && other.path !== path;
  if (!ADDRESS_PATH.test(path) || !others.every(isOwnType) || !['=', 'ISSUBSET'].includes(operator)) return undefined;
  const isUrl = path === 'url:value';
  // A URL without a scheme or a path is still not its whole domain.
  const indicator = parseIndicator(isUrl && !value.includes('/') ? `http://${value}` : value);
  if (!indicator || indicator.kind === 'hash') throw new SyntaxError(`Its ${path} is no URL, domain or IP address`);
  return operator === '=' || indicator.kind === 'network' ? { indicator } : undefined;
}

function readAlternative(comparisons: Alternative): Entry {
  try {
    const isFile = comparisons.every(({ path }) => path.startsWith('file:'));
    const match = isFile ? readFile(comparisons) : readAddress(comparisons);
    return match ? { ...match, label: '' } : skipped(UNSUPPORTED);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { ...skipped('unreadable object'), problem: error.message };
  }
}

function timeOf(object: JsonObject, property: string): number | undefined {
  const text = textOf(object[property]);
  const [time, other] = parseTimes(text);
  if (text && (time === undefined || other !== undefined)) throw new SyntaxError(`Its ${property} is no timestamp`);
  return time;
}

function verdictOf(object: JsonObject): Verdict {
  // STIX 2.0 keeps the types among the labels.
  const types = [object.indicator_types ?? object.labels].flat().map((type) => textOf(type).toLowerCase());
  if (types.includes('benign')) return 'good';
  return types.includes('anomalous-activity') && !types.includes('malicious-activity') ? 'suspect' : 'bad';
}

function entriesOf(object: JsonObject): Entry[] {
  const language = textOf(object.pattern_type) || 'stix';
  if (language.toLowerCase() !== 'stix') return [skipped(`${language} pattern`)];
  const period = { from: timeOf(object, 'valid_from'), until: timeOf(object, 'valid_until') };
  const label = cleanLabel(textOf(object.name));
  const verdict = verdictOf(object);
  return parsePattern(textOf(object.pattern))
    .map(readAlternative)
    .map((entry) => ({ ...entry, label, verdict, conditions: { ...entry.conditions, ...period } }));
}

export function readStixObject(object: JsonObject): FeedObject {
  // An observable, such as a `file`, says what was seen and not that it is bad.
  if (object.type !== 'indicator') return { entries: () => [skipped('STIX object that is no indicator')] };
  const id = textOf(object.id) || undefined;
  // Revoking is final, so it outranks any version.
  if (parseFlag(textOf(object.revoked)))
    return { id, modified: Number.MAX_SAFE_INTEGER, entries: () => [skipped('revoked')] };
  return { id, modified: parseTimes(textOf(object.modified))[0], entries: () => entriesOf(object) };
}
