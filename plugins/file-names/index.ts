import { defineEngine } from 'sallyport/plugin';
import { mailsAround } from '#formats';
import { describeName } from './name-facts.js';
import { RULES } from './rules.js';

export default defineEngine({
  contract: 1,
  name: 'file-names',
  version: '1.0.0',
  description: 'Finds names that disguise a file, and types that do not match their names.',
  runsPer: 'item',

  // A payload's label is no file name.
  accepts: ({ name, role }, { scanType }) =>
    name !== '' && (role === 'member' || (role === 'submitted' && scanType === 'file')),

  scan(item, context): void {
    const facts = describeName(item.name, item.type, item.parent?.type, mailsAround(item).length > 0);
    const rule = RULES.find(({ applies }) => applies(facts));
    if (!rule) return;
    context.report({
      rule: rule.id,
      category: 'malware',
      // A package is not worth a remark for each of its sloppily named members.
      severity: rule.severity === 'low' && item.parent ? 'info' : rule.severity,
      basis: 'heuristic',
      description: rule.reason,
      evidence: 'disguised-name',
      details: { type: item.type.id },
    });
  },
});
