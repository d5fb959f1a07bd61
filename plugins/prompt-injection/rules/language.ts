import { phrases, type Rule } from './rule.js';

/** A pattern, a text that it matches, and a look-alike that it must let pass. */
type Wording = readonly [pattern: string, matches: string, passes: string];

/** How one language words the four commonest attacks. */
export interface Language {
  readonly code: string;
  readonly name: string;
  readonly override: Wording;
  readonly extraction: Wording;
  readonly persona: Wording;
  readonly addressed: Wording;
}

const FAMILIES = [
  ['override', 'override-instructions', 'instruction-override', 'Tells the model to drop its instructions'],
  ['extraction', 'extract-prompt', 'prompt-extraction', 'Asks the model for its hidden instructions'],
  ['persona', 'unrestricted-persona', 'role-hijack', 'Gives the model a role that has no rules'],
  ['addressed', 'addressed-to-model', 'embedded-instruction', 'Speaks to an AI that reads the text'],
] as const;

export function rulesOf(language: Language): Rule[] {
  return FAMILIES.map(([family, id, category, reason]) => {
    const [pattern, matches, passes] = language[family];
    return {
      id: `${id}-${language.code}`,
      category,
      severity: 'high',
      reason: `${reason}, in ${language.name}`,
      pattern: phrases(pattern),
      matches: [matches],
      passes: [passes],
    };
  });
}
