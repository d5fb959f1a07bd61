// Microsoft's Script Encoder, of .vbe and .jse files: `#@~^`, a length, the script, a checksum and `^#~@`.
// Each character is replaced by one of three, depending on its position.
import { ByteSink } from './byte-sink.js';

const START = '#@~^';
const END = '^#~@';
/** The length and the checksum are each this long, in base64. */
const NUMBER_BYTES = 8;
const TAB = 0x09;
const ESCAPE = 0x40;
const ESCAPED: Readonly<Record<string, string>> = { '#': '\r', '&': '\n', '!': '<', '*': '>', $: '@' };
const ALPHABET_BY_POSITION = '0120121221210212021200122102122100212120200120210212001220012021';
/** What a tab stands for, and then each character from the space on. */
const ALPHABETS = [
  'W.GzVBj/&IA42[vrC89pEhqO\tbD#u<~>^@wJa]"KoN;LPg*}tT+-,0nkf5%!dMRc?{x)(sY3\u007fmUS|:_eFX1ilZH\'\\=$y7`Q 6',
  'n-uR`q^I\\b})6 |z\u007fkc3+hQfv1dTC<:>~@E,*t\'7DyY/o&rj9{?8wgSG4x]0#Z[lHUpi.L!$NP\tVs5aKX;W"mM%(FJ2A=_OBe',
  '{20!)[83=X:5e9\\VsfNEkbYx^}Jmq<`>S@B\'Hru17MR"TjGd- \u007f.L]~loytC&v%$+(#A4\t*D?w;UiacPgQIOFh|6pnz/_KZ,W',
];

function addDecoded(encoded: Buffer, output: ByteSink): void {
  for (let at = 0, position = 0; at < encoded.length; at++) {
    const byte = encoded[at] as number;
    if (byte === 0x0a || byte === 0x0d) continue;
    if (byte >= 0x80) {
      // It starts a character of two bytes.
      output.addText(encoded.toString('latin1', at, ++at + 1));
      continue;
    }
    const alphabet = ALPHABETS[Number(ALPHABET_BY_POSITION[position++ % ALPHABET_BY_POSITION.length])] as string;
    if (byte === ESCAPE) output.addText(ESCAPED[String.fromCharCode(encoded[++at] ?? 0)] ?? '');
    else output.add(byte === TAB ? alphabet.charCodeAt(0) : byte < 0x20 ? byte : alphabet.charCodeAt(byte - 0x1f));
  }
}

/** A page of the encoded scripts in `bytes`. It is empty when there are none. */
export function decodeScripts(bytes: Buffer): Buffer {
  const page = new ByteSink(0);
  for (let start = bytes.indexOf(START); start >= 0; ) {
    const end = bytes.indexOf(END, start);
    page.addText('<script>');
    addDecoded(
      bytes.subarray(start + START.length + NUMBER_BYTES, end < 0 ? undefined : Math.max(0, end - NUMBER_BYTES)),
      page,
    );
    page.addText('</script>');
    start = end < 0 ? end : bytes.indexOf(START, end);
  }
  return page.bytes;
}
