import type { Importer } from 'sallyport/plugin';
import { claimClamavFiles } from './claim.js';

export const clamavImporter: Importer = {
  kind: 'clamav-signatures',
  formerKind: 'threat-feed',
  description: "ClamAV's databases and signature files",
  claim: claimClamavFiles,
  // Loaded on demand, since it is of no use to a scanning thread.
  convert: async (files, directory, context) => (await import('./convert.js')).convert(files, directory, context),
};
