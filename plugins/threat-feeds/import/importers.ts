import type { Importer, ImportReport, SourceFile } from 'sallyport/plugin';
import { FeedWriter } from '../store/feed-writer.js';

// The readers and their libraries are loaded on demand, since they are of no use to a scanning thread.

async function convert(files: readonly SourceFile[], directory: string, allows: boolean): Promise<ImportReport> {
  const { Conversion } = await import('./conversion.js');
  const writer = new FeedWriter(directory);
  try {
    return await new Conversion(writer, allows).run(files);
  } finally {
    writer.close();
  }
}

export const threatFeedImporter: Importer = {
  kind: 'threat-feed',
  description: 'Lists of bad hashes, URLs, domains and IP addresses; STIX bundles and MISP events',
  claim: async (files, forced) => (await import('./claim.js')).claimThreatFeeds(files, forced),
  convert: (files, directory) => convert(files, directory, false),
};

export const allowListImporter: Importer = {
  kind: 'allow-list',
  description: 'Hashes of files that are always allowed',
  claim: async (files, forced) => (await import('./claim.js')).claimAllowLists(files, forced),
  convert: (files, directory) => convert(files, directory, true),
};
