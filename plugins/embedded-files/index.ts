import { defineEngine, type ScanEnd } from 'sallyport/plugin';
import { findEmbedded, handOver, mayCarryFiles } from '#formats';
import { RULES } from './rules.js';

export default defineEngine({
  contract: 1,
  name: 'embedded-files',
  version: '1.0.0',
  description: 'Finds programs and archives that are appended to or carried in other files, and unpacks installers.',
  technique: 'unpacking',

  // Where a file's own structure ends can only be measured in the format that it really has.
  accepts: (item) => (item.proposedBy === 'bytes' || item === item.readings[0]) && mayCarryFiles(item),

  async scan(item, context): Promise<ScanEnd> {
    for (const { format, start, end, parts } of findEmbedded(item, context)) {
      const rule = RULES.find(
        ({ carriers, formats }) => carriers.includes(item.type.family) && formats.includes(format),
      );
      if (rule) {
        const { id, severity, reason } = rule;
        const span = item.type.isText ? undefined : { start, end };
        context.report({ rule: id, category: 'malware', severity, basis: 'heuristic', description: reason, span });
      }
      if (!(await handOver(parts, context))) break;
    }
    return item.type.isText ? 'not-applicable' : undefined;
  },
});
