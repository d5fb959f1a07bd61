import type { TextRange } from 'sallyport/formats';
import { matchesOf } from '#detection';
import type { Block } from './marked-blocks.js';

/** Line openings that are code in one language, and not prose in any. */
const OPENINGS: readonly (readonly [extension: string, opening: RegExp])[] = [
  [
    'py',
    /import [\w.]{1,80}(?: as \w|, \w|;|\r?$)|from [\w.]{1,80} import |(?:async )?def \w{1,80}\(|class \w{1,80}(?:\([\w., ]{0,80}\))?:\r?$|(?:print|exec|(?:os|sys|subprocess|shutil)\.\w{1,32})\(/,
  ],
  [
    'js',
    /(?:const|let|var) (?:[\w$]{1,80} ?=|[{[])|(?:async )?function ?[\w$]{0,80} ?\([\w$, ]{0,200}\) ?\{|(?:console|document|window)\.\w{1,32}[(.]|(?:eval|require|fetch)\(|import [^\n]{1,200} from ["']/,
  ],
  [
    'sh',
    /#!\/|(?:\$ |sudo )[a-z][\w-]{1,24} |(?:curl|wget) (?:-|["']?http)|(?:rm|chmod|mkdir|tar|grep|nc|bash|ls|cp|mv) [-+]\w|(?:apt(?:-get)?|yum|dnf|brew|pip3?|npm) install |git (?:clone|checkout|commit|push) |docker (?:run|build) |export [A-Z_]{1,64}=/,
  ],
  [
    'ps1',
    /(?:Get|Set|New|Remove|Invoke|Start|Write|Import)-[A-Z][a-z]\w{1,32} [-$"']|\$\w{1,64} ?= ?(?:New-Object|\[[A-Z])|powershell(?:\.exe)? -/,
  ],
  ['bat', /@echo off|reg add |(?:del|rd|schtasks|taskkill) \/\w/],
  ['vbs', /Set \w{1,64} ?= ?CreateObject\(|On Error Resume Next/],
  [
    'sql',
    /SELECT [^\n]{1,200} FROM |INSERT INTO |UPDATE \w{1,64} SET |DELETE FROM |(?:CREATE|DROP|ALTER) (?:TABLE|DATABASE|INDEX) /,
  ],
  ['c', /#include ?[<"]|(?:int|void) main ?\(/],
  ['java', /public (?:static |final )?(?:class|void) \w/],
  ['go', /package main\r?$|func \w{1,80}\(/],
];
const WHOLE_OPENINGS = OPENINGS.map(([extension, { source }]) => ({
  extension,
  opening: new RegExp(`^(?:${source})`, 'm'),
}));
const ANY_OPENING = new RegExp(`^[ \\t]{0,16}(${OPENINGS.map(([, { source }]) => source).join('|')})`, 'gm');

/** What the further lines of a program look like, whatever its language. */
const CONTINUES =
  /^(?:[ \t]|[#$})\]]|\/\/|[\w.[\]]{1,80}(?: ?[-+]?= ?\S|\()|(?:fi|done|else|end)\b|[a-z][\w-]{0,24} [-/.~$"'])|[;{(\\]$|^(?:for|if|while|with|try|elif|except) ?[^\n]{0,200}:$/;
const MAX_LINE_SAMPLE_CHARS = 300;

function endOfLine(text: string, from: number): number {
  const end = text.indexOf('\n', from);
  return end < 0 ? text.length : end;
}

function endOfCode(text: string, from: number): number {
  let end = endOfLine(text, from);
  for (let start = end + 1; start < text.length; ) {
    const lineEnd = endOfLine(text, start);
    const line = text.slice(start, Math.min(lineEnd, start + MAX_LINE_SAMPLE_CHARS)).trimEnd();
    if (line !== '') {
      if (!CONTINUES.test(line) && !WHOLE_OPENINGS.some(({ opening }) => opening.test(line))) break;
      end = lineEnd;
    }
    start = lineEnd + 1;
  }
  return end;
}

/** Lines of code in a stretch of prose. */
export function findUnmarkedBlocks(text: string, { start: offset, end: limit }: TextRange): Block[] {
  const prose = text.slice(offset, limit);
  const blocks: Block[] = [];
  let end = 0;
  for (const { 1: lead = '', index } of matchesOf(ANY_OPENING, prose)) {
    if (index < end) continue;
    end = endOfCode(prose, index);
    const extension = WHOLE_OPENINGS.find(({ opening }) => opening.test(lead))?.extension ?? 'txt';
    blocks.push({ start: offset + index, end: offset + end, form: 'unmarked', extension });
  }
  return blocks;
}
