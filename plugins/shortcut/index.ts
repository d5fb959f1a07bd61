import { parseShortcut } from 'sallyport/formats';
import { defineEngine } from 'sallyport/plugin';
import { foldStrings } from '#formats';
import { RULES } from './rules.js';

export default defineEngine({
  contract: 1,
  name: 'shortcut',
  version: '1.0.0',
  description: 'Reads the command lines of Windows shortcuts.',
  technique: 'static',

  accepts: ({ type, proposedBy }) => type.id === 'lnk' && proposedBy === 'bytes',

  async scan(item, context): Promise<void> {
    const shortcut = item.parse(parseShortcut);
    if (shortcut.truncated) context.incomplete('the shortcut is cut short');
    const command = `${shortcut.target} ${shortcut.arguments.trim()}`.trim();
    const { name, siblings } = item;
    const { trustedHosts } = context.request;
    const subject = { ...shortcut, name, siblings, trustedHosts, arguments: foldStrings(shortcut.arguments, 'batch') };
    for (const { id, description, severity, evidence, matches } of RULES) {
      if (!matches(subject)) continue;
      context.report({
        rule: id,
        description,
        severity,
        evidence,
        category: 'malware',
        basis: 'heuristic',
        quote: command,
      });
    }
    if (shortcut.arguments.trim() !== '')
      await context.child({ name: 'command.bat', content: command, role: 'code', type: 'batch' });
    if (shortcut.appended.some(Boolean))
      await context.child({ name: 'appended', content: shortcut.appended, origin: 'appended' });
  },
});
