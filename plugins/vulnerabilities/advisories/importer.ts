import { decodeText } from 'sallyport/formats';
import type { Importer, ImportReport, SourceFile } from 'sallyport/plugin';

function looksLikeOsv(file: SourceFile, forced: boolean): boolean {
  const head = decodeText(file.head());
  if (!/^\s*(\[\s*)?\{/.test(head)) return false;
  if (forced) return true;
  // A model's vocabulary has every word as a key, but with a number for its value.
  const id = /"id"\s*:\s*"([^"]*)/.exec(head)?.[1];
  // STIX objects and MISP events are dated in the same way, and have ids of their own form.
  if (id === undefined || /^\d+$|--[\da-f]{8}-/.test(id)) return false;
  return /"affected"\s*:\s*\[|"modified"\s*:\s*"\d{4}-/.test(head);
}

export const advisoryImporter: Importer = {
  kind: 'osv-advisories',
  description: 'Vulnerability advisories in the OSV format',
  claim: (files, forced) => files.filter((file) => looksLikeOsv(file, forced)),
  async convert(files, directory): Promise<ImportReport> {
    // Its libraries are of no use to a scanning thread.
    const { convertAdvisories } = await import('./osv.js');
    return convertAdvisories(files, directory);
  },
};
