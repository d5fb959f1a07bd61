import type { FileFamily } from 'sallyport/formats';
import type { Severity } from 'sallyport/plugin';

/** A carrier and what it carries, by their type ids. */
type Example = readonly [carrier: string, carried: string];

export interface CarrierRule {
  readonly id: string;
  readonly reason: string;
  readonly severity: Severity;
  readonly carriers: readonly FileFamily[];
  readonly formats: readonly string[];
  readonly examples: { readonly matching: readonly Example[]; readonly passing: readonly Example[] };
}

export const RULES: readonly CarrierRule[] = [
  {
    id: 'program-in-media',
    reason: 'An image or a recording carries a program.',
    severity: 'medium',
    carriers: ['image', 'media'],
    formats: ['pe', 'elf', 'macho', 'jar', 'apk', 'php'],
    examples: {
      matching: [
        ['png', 'pe'],
        ['gif', 'php'],
      ],
      passing: [['pe', 'pe']],
    },
  },
  {
    id: 'archive-in-media',
    reason: 'An image or a recording carries an archive.',
    severity: 'low',
    carriers: ['image', 'media'],
    formats: ['zip', '7z', 'rar', 'cab', 'tar'],
    examples: { matching: [['png', 'zip']], passing: [['pe', 'zip']] },
  },
];
