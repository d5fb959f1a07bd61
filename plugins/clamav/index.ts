import { defineEngine, type Finding } from 'sallyport/plugin';
import { clamavImporter } from './import/importer.js';
import { type Match, Signatures } from './signatures.js';
import { type SharedSignatures, shareSignatures } from './store/share.js';

/** ClamAV's names for what is not certain to be malware. */
const DOUBTFUL_NAME = /^(?:PUA|Heuristics)\./;
const SUBJECTS: Record<Match['kind'], string> = {
  hdb: 'The hash of the file, or of a part of it,',
  fp: 'The hash of the file',
  mdb: 'The hash of a section',
  imp: 'The hash of the import table',
  body: 'The content',
  cdb: 'An entry of the container',
};

function findingOf({ name, kind, set, isPua, span }: Match): Finding {
  // A file whose hash is listed is blocked under any name, as by a threat feed.
  const isDoubtful = isPua || (kind !== 'hdb' && DOUBTFUL_NAME.test(name));
  return {
    rule: Buffer.from(name, 'latin1').toString(),
    category: 'malware',
    severity: isDoubtful ? 'medium' : 'critical',
    basis: isDoubtful ? 'heuristic' : 'definite',
    description: `${SUBJECTS[kind]} matches a ClamAV signature in ${set}`,
    span,
    details: { set },
  };
}

export default defineEngine<{ readonly pua: boolean }, Signatures, SharedSignatures>({
  contract: 1,
  name: 'clamav',
  version: '1.0.0',
  description: 'Matches the signatures of the ClamAV databases that the operator imports. It does not need ClamAV.',
  technique: 'signatures',
  runsPer: 'item',
  options: {
    pua: { default: false, description: 'Also match the signatures of potentially unwanted applications.' },
  },
  importers: [clamavImporter],
  prepare: ({ content, options }) => shareSignatures(content, options.pua),
  setup: ({ shared }) => new Signatures(shared),

  scanHashes(file, { state: signatures, trust, report }) {
    if (signatures.isEmpty) return 'not-applicable';
    const [allowed] = signatures.matchFile('fp', file);
    if (allowed) return trust(`listed as a false positive in ${allowed.set}`);
    for (const match of signatures.matchFile('hdb', file)) report(findingOf(match));
  },

  scan(item, context) {
    const signatures = context.state;
    if (signatures.isEmpty) return 'not-applicable';
    const allowed = signatures.matchFile('fp', item)[0];
    if (allowed) return context.trust(`listed as a false positive in ${allowed.set}`);

    let reported: Set<string> | undefined;
    const report = (matches: Iterable<Match>): void => {
      for (const match of matches) {
        const key = `${match.isPua} ${match.kind} ${match.name}`;
        reported ??= new Set();
        if (!reported.has(key)) context.report(findingOf(match));
        reported.add(key);
      }
    };
    report(signatures.matchFile('hdb', item));
    report(signatures.matchProgram(item, context));
    report(signatures.matchBuffers(item, context));
    return signatures.hasMetadataSignatures() ? signatures.matchMetadata(item, context).then(report) : undefined;
  },
});
