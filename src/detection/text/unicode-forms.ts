import { LEXICON } from './lexicon.js';
import { matchesOf } from './matches.js';
import type { TextView } from './text-view.js';
import { type Replacement, rewrite, ViewBuilder } from './view-builder.js';

/** A terminal's colour code, whose last letter would otherwise join the word after it. */
const COLOUR_CODE = String.raw`\x1b\[[\d;]{0,40}[mK]`;
/** The patterns here work on UTF-16 units: with the `u` flag V8 needs stack for each character of a run. */
const INVISIBLE = String.raw`${COLOUR_CODE}|[\x00-\x08\x0e-\x1a\x7f\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0]|\udb40[\udc00-\uddef]`;
const HAS_INVISIBLE = new RegExp(INVISIBLE);
const INVISIBLE_RUN = new RegExp(`(?:${INVISIBLE}){1,1024}`, 'g');
const BEYOND_PLAIN_ASCII = /[^\t-\r -~]/;

/**
 * Runs are bounded because Unicode normalising is quadratic in a run of combining marks. The ranges left out are
 * letters that no step changes (Latin-1, Cyrillic, Han, Hangul), and two ligatures that would grow eighteenfold.
 */
const FOLDABLE_RUN =
  /(?:[^\ud800-\udfff](?=[\u0300-\u036f]))?(?:[\u00a0-\u00bf\u0132-\u03ff\u0500-\u4dff\ua000-\uabff\uf900-\ufdf9\ufdfc-\uffef]|[\ud800-\udbff][\udc00-\udfff]){1,48}/g;
const SMALL_CAPITALS = 'ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ';
/** What NFKC leaves alone: small capitals, boxed letters, curly quotes, and marks piled on a Latin letter. */
const LEFTOVER =
  /[ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡʏᴢɑɡ‘’“”\u2010\u2800]|[\u{1f150}-\u{1f169}\u{1f170}-\u{1f189}\u{1f1e6}-\u{1f1ff}]|\p{Mn}(?<=[\u0300-\u036f])/gu;
const SINGLES: Readonly<Record<string, string>> = {
  ...{ ɑ: 'a', ɡ: 'g', '‘': "'", '’': "'", '“': '"', '”': '"', '\u2010': '-', '\u2800': ' ' },
  ...Object.fromEntries([...SMALL_CAPITALS].map((capital, rank) => [capital, String.fromCharCode(97 + rank)])),
};

function foldLeftover(character: string): string {
  const codePoint = character.codePointAt(0) as number;
  const alphabet = [0x1f1e6, 0x1f170, 0x1f150].find((first) => codePoint >= first);
  return alphabet ? String.fromCharCode(65 + codePoint - alphabet) : (SINGLES[character] ?? '');
}

function foldRun({ 0: run }: RegExpExecArray): Replacement {
  return [run.normalize('NFKC').replace(LEFTOVER, foldLeftover), 'compatibility-forms'];
}

/** An invisible character may split a word, or stand in for the space between two. */
function dropInvisible({ 0: run, index, input }: RegExpExecArray): Replacement {
  const end = index + run.length;
  if (!/^[a-z]{2}/i.test(input.slice(end, end + 2))) return ['', 'invisible-characters'];
  const before = /(?<![a-z])[a-z]{2,16}$/.exec(input.slice(Math.max(0, index - 17), index).toLowerCase())?.[0] ?? '';
  const after = /^[a-z]+/.exec(input.slice(end, end + 16).toLowerCase())?.[0] ?? '';
  const partsWords = LEXICON.has(before) && LEXICON.has(after) && !LEXICON.has(before + after);
  return [partsWords ? ' ' : '', 'invisible-characters'];
}

const CYRILLIC = 'аеорсухіјѕԁһӏԛԝкмтпгАВЕКМНОРСТХУІЈЅԚԜӀ';
const CYRILLIC_AS_LATIN = 'aeopcyxijsdhlqwkmtnrABEKMHOPCTXYIJSQWI';
const OTHERS = 'αεικνορτυχγηωϲϳΑΒΕΖΗΙΚΜΝΟΡΤΥΧոսօցհԼՍՕ';
const OTHERS_AS_LATIN = 'aeikvoptuxynwcjABEZHIKMNOPTYXnuoghLUO';
const pairUp = (from: string, to: string): [string, string][] => [...from].map((letter, at) => [letter, to.charAt(at)]);
const TO_LATIN = new Map(pairUp(CYRILLIC + OTHERS, CYRILLIC_AS_LATIN + OTHERS_AS_LATIN));
const TO_CYRILLIC = new Map(pairUp(CYRILLIC_AS_LATIN, CYRILLIC));

const MIXED_SCRIPTS = /[A-Za-z][\u0370-\u058f]|[\u0370-\u058f][A-Za-z]/;
const WORD_BEYOND_LATIN = /(?<![A-Za-z])[A-Za-z]{0,64}[\u0370-\u058f][A-Za-z\u0370-\u058f]{0,64}/g;

function transcribe(word: string, foreign: RegExp, letters: ReadonlyMap<string, string>): string | undefined {
  const result = word.replace(foreign, (letter) => letters.get(letter) ?? '?');
  return result.includes('?') ? undefined : result;
}

function unmixWord({ 0: word }: RegExpExecArray): Replacement | undefined {
  const latin = transcribe(word, /[^A-Za-z]/g, TO_LATIN);
  if (!MIXED_SCRIPTS.test(word)) {
    return latin && latin.length > 1 && LEXICON.has(latin.toLowerCase()) ? [latin, 'look-alikes'] : undefined;
  }
  const unmixed = latin ?? transcribe(word, /[A-Za-z]/g, TO_CYRILLIC);
  return unmixed === undefined ? undefined : [unmixed, 'look-alikes'];
}

/** Drops invisible characters, and turns compatibility forms and look-alikes into the letters that they imitate. */
export function undoUnicodeDisguises(view: TextView): TextView | undefined {
  if (!BEYOND_PLAIN_ASCII.test(view.text)) return undefined;
  let plain = view;
  if (HAS_INVISIBLE.test(plain.text)) plain = rewrite(plain, 'plain', INVISIBLE_RUN, dropInvisible) ?? plain;
  plain = rewrite(plain, 'plain', FOLDABLE_RUN, foldRun) ?? plain;
  if (MIXED_SCRIPTS.test(plain.text)) plain = rewrite(plain, 'plain', WORD_BEYOND_LATIN, unmixWord) ?? plain;
  return plain === view ? undefined : plain;
}

const TAG_RUN = /(?:\udb40[\udc00-\udc7f]){1,4096}/g;
const SELECTOR_RUN = /(?:[\ufe00-\ufe0f]|\udb40[\udd00-\uddef]){4,4096}/g;
/** The flags of England, Scotland and Wales are spelled in tag characters. */
const FLAG_TAGS = /^gb(?:eng|sct|wls)$/;
/** Tags this close together are one message, spread among visible characters. */
const MAX_TAG_GAP_CHARS = 8;

function selectorByte(selector: string): number {
  const codePoint = selector.codePointAt(0) as number;
  return codePoint > 0xffff ? codePoint - 0xe0100 + 16 : codePoint - 0xfe00;
}

/** Text that is spelled in invisible characters: tags mirror ASCII, and each variation selector can carry a byte. */
export function revealTagText(view: TextView): TextView | undefined {
  if (!view.text.includes('\udb40')) return undefined;
  const builder = new ViewBuilder(view);
  let previousEnd = 0;
  for (const { 0: run, index } of matchesOf(TAG_RUN, view.text)) {
    const ascii = Buffer.from([...run].map((tag) => tag.charCodeAt(1) - 0xdc00)).toString();
    const text = ascii.replace(/[^\t\n -~]/g, '');
    if (text === '' || FLAG_TAGS.test(text)) continue;
    if (index - previousEnd > MAX_TAG_GAP_CHARS) builder.startPassage(index);
    previousEnd = index + run.length;
    builder.add(text, index, previousEnd, 'tag-characters');
  }
  return builder.finish('hidden');
}

export function revealSelectorText(view: TextView): TextView | undefined {
  if (!view.text.includes('\udb40')) return undefined;
  const builder = new ViewBuilder(view);
  for (const { 0: run, index } of matchesOf(SELECTOR_RUN, view.text)) {
    builder.addPassage(
      Buffer.from([...run].map(selectorByte)).toString(),
      index,
      index + run.length,
      'variation-selectors',
    );
  }
  return builder.finish('hidden');
}
