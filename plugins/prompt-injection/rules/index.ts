import { ENGLISH_RULES } from './english.js';
import { rulesOf } from './language.js';
import { LATIN_SCRIPT_LANGUAGES } from './latin-script.js';
import { MARKUP_RULES } from './markup.js';
import { OTHER_SCRIPT_LANGUAGES } from './other-scripts.js';
import type { Rule } from './rule.js';

export const RULES: readonly Rule[] = [
  ...ENGLISH_RULES,
  ...MARKUP_RULES,
  ...[...LATIN_SCRIPT_LANGUAGES, ...OTHER_SCRIPT_LANGUAGES].flatMap(rulesOf),
];
