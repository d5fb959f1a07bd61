// Outlook keeps a message's body as RTF, also one that came as HTML. A link is a field:
//   {\field{\*\fldinst HYPERLINK "address"}{\fldrslt text}}
import type { Content } from '../content.js';
import type { Link } from '../markup/page-links.js';

const FIELD = /HYPERLINK\s{1,8}"([^"]*)/g;
const RESULT = '\\fldrslt';
const TOKEN = /\\'([\da-f]{2})|\\[a-z]{1,32}-?\d{0,10} ?|\\[^a-z]|[{}]|[^\\{}\r\n]+/gi;
const MAX_RESULT_CHARS = 2048;

/** The text up to the end of the group, without the groups that start with `\*`, which hold the original tags. */
function textOfGroup(rtf: string): string {
  let text = '';
  let depth = 0;
  let hiddenDepth = Infinity;
  for (const [token, hex] of rtf.matchAll(TOKEN)) {
    if (token === '{') depth++;
    else if (token === '}') {
      if (--depth < 0) break;
      if (depth < hiddenDepth) hiddenDepth = Infinity;
    } else if (token === '\\*') hiddenDepth = Math.min(hiddenDepth, depth);
    else if (depth >= hiddenDepth) continue;
    else if (hex) text += String.fromCharCode(Number.parseInt(hex, 16));
    else if (!token.startsWith('\\')) text += token;
  }
  return text;
}

export function parseRtfLinks({ text }: Content): Link[] {
  const fields = [...text.matchAll(FIELD)];
  return fields.map(({ 0: field, 1: address = '', index }, rank) => {
    // Switches such as `\t "_blank"`, and the field's data, may stand between the address and the result.
    const rest = text.slice(index + field.length, fields[rank + 1]?.index);
    const at = rest.indexOf(RESULT);
    const result = at < 0 ? '' : rest.slice(at + RESULT.length, at + MAX_RESULT_CHARS);
    return { address, text: textOfGroup(result) };
  });
}
