// Splits an address into the values that its server receives, and decodes them.
import { isUtf8 } from 'node:buffer';
import { unescape as undoPercents } from 'node:querystring';

export interface Field {
  readonly place: 'host' | 'path' | 'query';
  /** In lower case. Empty unless it is a parameter. */
  readonly name: string;
  readonly value: string;
}

const ENCODED_RUN = /[\w+/-]{8,}/g;
const BASE32 = 'abcdefghijklmnopqrstuvwxyz234567';
const MIN_DECODED_BYTES = 6;
const READABLE = /^[\p{L}\p{M}\p{N}\p{P}\p{Sc}\p{Extended_Pictographic} -~\t\r\n]+$/u;

function parameters(text: string): Field[] {
  return text.split('&').map((pair) => {
    const [, name = '', value = ''] = /^(?:([\w.%[\]-]{1,40})=(?!=*$))?(.*)/s.exec(pair) ?? [];
    return { place: 'query', name: name.toLowerCase(), value: undoPercents(undoPercents(value)) };
  });
}

export function fieldsOf({ hostname, pathname, search, hash, username, password }: URL): Field[] {
  const field = (place: Field['place'], value: string): Field => ({ place, name: '', value: undoPercents(value) });
  // Browsers keep the text to be highlighted from the page.
  const [fragment = ''] = hash.slice(1).split(':~:', 1);
  const labels = hostname.split('.').slice(0, -2);
  const segments = pathname.replace(/\.[a-z]{2,5}$/i, '').split('/');
  return [
    ...[username, password, ...labels].map((label) => field('host', label)),
    ...segments.map((segment) => field('path', segment)),
    ...parameters(search.slice(1)),
    // A page's script can read the fragment, which otherwise names a heading.
    ...(fragment.includes('=') ? parameters(fragment) : [field('path', fragment)]),
  ].filter(({ value }) => value !== '');
}

function fromBase32(run: string): Buffer {
  const bits = Array.from(run.toLowerCase(), (digit) => BASE32.indexOf(digit).toString(2).padStart(5, '0')).join('');
  return Buffer.from((bits.match(/.{8}/g) ?? []).map((byte) => Number.parseInt(byte, 2)));
}

/** The texts that a value holds in base64, base32 or hex. */
export function decodedTexts(value: string): string[] {
  return (value.match(ENCODED_RUN) ?? []).flatMap((run) => {
    const readings: Buffer[] = [Buffer.from(run, 'base64')];
    if (/^[\da-f]+$/i.test(run)) readings.push(Buffer.from(run, 'hex'));
    if (/^[a-z2-7]+$/i.test(run)) readings.push(fromBase32(run));
    const texts = readings.filter((bytes) => bytes.length >= MIN_DECODED_BYTES && isUtf8(bytes)).map(String);
    return texts.filter((text) => READABLE.test(text));
  });
}
