// `sallyport scan --report FILE`: the drop folder's report, for any files.
import { accessSync, constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { assertReplaceable, outputPathOf, writeOutput } from '../base/output-file.js';
import type { Report } from '../drop-folder/report.js';
import { filesOf, isReportStart } from '../drop-folder/report-files.js';
import { reasonOf } from './scan-targets.js';

export type ReportPaths = Record<'html' | 'json', string>;

const START_BYTES = 100;

async function isReport(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(START_BYTES)).finally(() => file.close());
  return isReportStart(buffer.toString());
}

/** The file that was named, and its twin. Throws now, and not after a long scan, if either cannot be written. */
export async function reportPathsOf(given: string): Promise<ReportPaths> {
  const path = outputPathOf(given);
  const stem = path.replace(/\.(?:json|html?)$/i, '');
  const paths = /\.html?$/i.test(path) ? { html: path, json: `${stem}.json` } : { html: `${stem}.html`, json: path };
  for (const it of Object.values(paths)) await assertReplaceable(it, 'scan report', isReport);
  try {
    accessSync(dirname(path), constants.W_OK);
  } catch (error) {
    throw new Error(`--report ${given}: ${reasonOf(error)}`);
  }
  return paths;
}

export async function writeReport(paths: ReportPaths, report: Report): Promise<void> {
  const texts = filesOf(report);
  for (const form of ['html', 'json'] as const)
    await writeOutput(paths[form], 0o600, (draft) => draft.writeFile(texts[form]));
}
