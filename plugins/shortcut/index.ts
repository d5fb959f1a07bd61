import { foldStrings, parseShortcut } from 'sallyport/formats';
import { defineEngine } from 'sallyport/plugin';
import { RULES } from './rules.js';

export default defineEngine({
  contract: 1,
  name: 'shortcut',
  version: '1.0.0',
  description: 'Reads the command lines of Windows shortcuts.',
  technique: 'static',

  accepts: (item) => item.type.id === 'lnk',

  async scan(item, context): Promise<void> {
    const shortcut = item.parse(parseShortcut);
    if (shortcut.truncated) context.incomplete('the shortcut is cut short');
    const command = `${shortcut.target} ${shortcut.arguments.trim()}`.trim();
    const subject = { ...shortcut, arguments: foldStrings(shortcut.arguments, 'batch') };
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
    if (shortcut.arguments.trim() !== '') await context.child({ name: 'command.bat', content: command, role: 'code' });
    if (shortcut.appended.some(Boolean)) await context.child({ name: 'appended', content: shortcut.appended });
  },
});
