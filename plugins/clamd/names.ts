// What the name in clamd's FOUND means. The first entry that matches applies.
import type { Finding } from 'sallyport/plugin';

export type Meaning = { readonly gap: string } | Pick<Finding, 'category' | 'severity' | 'basis' | 'description'>;

/** Never below `medium`: the site chose to have clamd stop such a file, and less than that would let it in. */
const doubt = (category: Finding['category'], description: string): Meaning => ({
  category,
  severity: 'medium',
  basis: 'heuristic',
  description,
});

const FAMILIES: readonly (readonly [prefix: string, Meaning])[] = [
  ['Heuristics.Encrypted.', { gap: 'clamd cannot read it, since it is encrypted' }],
  ['Heuristics.Limits.Exceeded', { gap: 'clamd stopped at one of its limits' }],
  ['Heuristics.Structured.', doubt('sensitive-data', 'clamd found card or social security numbers')],
  ['Heuristics.', doubt('malware', "One of clamd's heuristics matched")],
  ['PUA.', doubt('malware', 'clamd knows it as a potentially unwanted application')],
];

const SIGNATURE: Meaning = {
  category: 'malware',
  severity: 'critical',
  basis: 'definite',
  description: "One of clamd's signatures matched",
};

export const meaningOf = (name: string): Meaning =>
  FAMILIES.find(([prefix]) => name.startsWith(prefix))?.[1] ?? SIGNATURE;
