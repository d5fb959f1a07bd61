import { defineEngine, type Item, type ScanContext, type ScanEnd } from 'sallyport/plugin';
import { type DesktopFile, mailsAround, mayBeDesktopFile, parseDesktopFiles } from '#formats';
import { RULES, type Rule } from './rules.js';

function applyRules(item: Item, { format, actions, label, icon }: DesktopFile, context: ScanContext): void {
  const { name, siblings } = item;
  const { trustedHosts } = context.request;
  const file = { format, label, icon, name, siblings, trustedHosts, cameByMail: mailsAround(item).length > 0 };
  const reported = new Set<Rule>();
  for (const action of actions) {
    if (context.timeIsUp) return;
    const rule = RULES.find(({ kinds, matches }) => kinds.includes(action.kind) && matches({ ...action, ...file }));
    if (!rule || reported.has(rule)) continue;
    reported.add(rule);
    const { id, description, severity, evidence } = rule;
    const quote = action.target;
    context.report({
      rule: id,
      description,
      severity,
      evidence,
      quote,
      details: { format },
      category: 'malware',
      basis: 'heuristic',
    });
  }
}

async function scanFiles(item: Item, files: readonly DesktopFile[], context: ScanContext): Promise<undefined> {
  for (const file of files) {
    applyRules(item, file, context);
    const commands = file.actions.filter(({ kind }) => kind === 'register' || kind === 'run' || kind === 'autostart');
    if (commands.length === 0) continue;
    const [name, type] = file.format === 'desktop' ? ['commands.sh', 'shell'] : ['commands.bat', 'batch'];
    const content = [...new Set(commands.map(({ target }) => target))].join('\n');
    if (!(await context.child({ name, content, role: 'code', type }))) return;
  }
}

export default defineEngine({
  contract: 1,
  name: 'desktop-files',
  version: '1.0.0',
  description: 'Reads bookmarks, launchers, queries, registry and Remote Desktop files for what opening them does.',
  technique: 'static',
  runsPer: 'text',

  // Nobody double-clicks a payload's words.
  accepts: (item, { scanType }) =>
    (item.role === 'member' || (item.role === 'submitted' && scanType === 'file')) && mayBeDesktopFile(item),

  scan(item, context): ScanEnd | Promise<ScanEnd> {
    const { files, isWhole } = item.parse(parseDesktopFiles);
    if (!isWhole) context.incomplete('it is too long for a file of its kind');
    return files.length === 0 ? 'not-applicable' : scanFiles(item, files, context);
  },
});
