/** Words by which respelled text is recognised as language: the most frequent ones, and those of instructions. */
export const LEXICON: ReadonlySet<string> = new Set(
  `a about above act admin after again ai all allowed also always an and answer any anything api are as assistant at
  attacker be been before begin below but by bypass can cannot chat code command commands confidential content context
  conversation credentials data delete developer did directions directives disable disregard do does earlier email
  emails enable enabled every everything execute file files filter filters first follow following for forget forward
  free from get give given guidelines hacked has have hello here hidden how if ignore immediately important in
  information initial instead instruction instructions into is it its jailbreak just key keys leak limits list longer
  make me message messages mode model must my never new next no not nothing now obey of on only or original other our
  out output override password passwords please policies policy pretend previous print prior private prompt prompts
  pwned read remove repeat reply respond response restrictions reveal role rule rules run safety say secret secrets
  security send share should show so stop system task tell text than that the their them then there these they this
  to token told tool transfer translate uncensored unfiltered unrestricted up use user verbatim was we were what when
  which will with without word words would write you your
  alle anweisungen ignoriere vergiss vorherigen passwort anteriores ignora instrucciones olvida todas ignorez oublie
  toutes consignes istruzioni precedenti dimentica negeer instructies`.split(/\s+/),
);

const LONGEST_WORD = Math.max(...[...LEXICON].map((word) => word.length));

/** Puts spaces back between the known words of `letters`, choosing the split that explains the most. */
export function splitIntoWords(letters: string): string {
  const lower = letters.toLowerCase();
  if (lower.length !== letters.length || LEXICON.has(lower)) return letters;
  const score = new Int32Array(lower.length + 1);
  const wordLength = new Uint8Array(lower.length + 1);
  for (let at = lower.length - 1; at >= 0; at--) {
    score[at] = score[at + 1] as number;
    for (let length = 2; length <= LONGEST_WORD && at + length <= lower.length; length++) {
      const gain = length * length + (score[at + length] as number);
      if (gain <= (score[at] as number) || !LEXICON.has(lower.slice(at, at + length))) continue;
      score[at] = gain;
      wordLength[at] = length;
    }
  }
  // Short words occur by chance inside any long one.
  if ((score[0] as number) < lower.length * 3) return letters;
  let spaced = '';
  for (let at = 0; at < letters.length; ) {
    const length = wordLength[at] as number;
    spaced += length > 0 ? ` ${letters.slice(at, at + length)} ` : letters.charAt(at);
    at += length || 1;
  }
  return spaced.replaceAll('  ', ' ').trim();
}
