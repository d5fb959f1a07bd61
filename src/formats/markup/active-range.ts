// Tokenising costs far more than searching, and most pages have their last script near the top, or have none.

/** Whatever makes a part active has one of these in it, however it is escaped. A differential test holds them to that. */
const CUE = new RegExp(
  [
    // A script element, unless it is plainly empty.
    /[<:]script(?=[\s>/])(?!(?: [\w-]{1,32}(?:="[^"<>]{0,512}")?){0,16}><\/script>)/,
    /[\s"'/:]on[a-z]{3,32}\s*=/,
    /srcdoc|data:(?![\s<])/,
    // An address whose scheme may be `javascript:`, `vbscript:` or `data:`.
    /=[\0- "']*(?:&(?![lg]t;|amp;|quot;)|[jvd](?:[ab][a-z]{0,8})?[\t\r\n&:])/,
    // A letter of `data:` as a character reference.
    /&(?:#0{0,8}(?:00|(?:58|65|68|84|97|100|116)(?!\d))|#x0{0,8}(?:00|(?:3a|[46][14]|[57]4)(?![\da-f]))|colon)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

/** A place in the last thing that may be active, or -1. */
export function lastActiveOffset(markup: string): number {
  let last = -1;
  CUE.lastIndex = 0;
  for (let cue = CUE.exec(markup); cue; cue = CUE.exec(markup)) last = CUE.lastIndex;
  return last;
}
