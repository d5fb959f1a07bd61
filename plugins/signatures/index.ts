import { defineEngine, SEVERITIES } from 'sallyport/plugin';
import { findingFor, MUTED, type SeverityOptions } from './findings.js';
import { ruleImporter } from './import/importer.js';
import { matchItem } from './match-item.js';
import { Matcher } from './matching/matcher.js';
import { joinPlans, type Plan } from './matching/plan.js';
import { planRuleSet } from './matching/set-plan.js';
import { readRuleSet } from './rule-store.js';
import { starterRules } from './starter-rules.js';

const STARTER_NOTE = 'Only the starter signature rules are loaded; add a rule set with `sallyport import`.';

interface Shared {
  readonly plan: Plan;
  /** The starter rules come first in the plan. */
  readonly starterCount: number;
  readonly hasOnlyStarterRules: boolean;
}

export default defineEngine<SeverityOptions, Shared & { matcher: Matcher }, Shared>({
  contract: 1,
  name: 'signatures',
  version: '1.0.0',
  description: 'Matches YARA rules: a small starter set, and the rules that the operator imports.',
  technique: 'signatures',
  runsPer: 'text',
  options: {
    defaultSeverity: {
      default: 'high',
      choices: SEVERITIES,
      description: 'The severity of an imported rule whose metadata gives none.',
      perProfile: true,
    },
    severities: {
      default: {},
      choices: [...SEVERITIES, MUTED],
      description: 'A severity, or "muted", by rule name. A name that ends in * stands for all that start with it.',
      perProfile: true,
    },
  },
  importers: [ruleImporter],

  prepare({ content, importedKinds }) {
    const starter = starterRules();
    const plan = joinPlans([planRuleSet(starter), ...content.map((set) => readRuleSet(set.directory))]);
    const hasOnlyStarterRules = plan.ruleCount === starter.length && !importedKinds.includes('clamav-signatures');
    return { plan, starterCount: starter.length, hasOnlyStarterRules };
  },

  setup: ({ shared }) => ({ ...shared, matcher: new Matcher(shared.plan) }),

  scan(item, context) {
    const { matcher, starterCount, hasOnlyStarterRules } = context.state;
    if (item.depth === 0 && hasOnlyStarterRules) context.note(STARTER_NOTE);
    for (const { number, span } of matchItem(matcher, item)) {
      const finding = findingFor(matcher.rule(number), number < starterCount, context.options);
      if (finding) context.report({ ...finding, span });
    }
  },
});
