// Reads files in the Open Source Vulnerability format, https://ossf.github.io/osv-schema/.
import { readFileSync } from 'node:fs';
import { decodeText } from 'sallyport/formats';
import type { ImportProblem, ImportReport, SourceFile } from 'sallyport/plugin';
import { z } from 'zod';
import { isEcosystem } from '../versions/ecosystems.js';
import type { Advisory } from './advisory.js';
import { cvssScore } from './cvss.js';
import { AdvisoryWriter, type AffectedPackage } from './database.js';

const MAX_FILE_BYTES = 256 * 1024 * 1024;
const MAX_PROBLEMS = 100;
const MAX_SUMMARY_LENGTH = 300;
const MAX_REFERENCES = 8;

const listOf = <Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>[]> =>
  z
    .array(schema)
    .nullish()
    .transform((list) => list ?? []);

const version = z.string().max(200);
const severities = listOf(z.object({ score: z.coerce.string() }));
const extras = z.record(z.string(), z.unknown()).nullish();
const event = z.object({ introduced: version, fixed: version, last_affected: version, limit: version }).partial();

const recordSchema = z.object({
  id: z.string().regex(/^[\w.:-]{1,100}$/),
  modified: z.string().nullish(),
  withdrawn: z.string().nullish(),
  aliases: listOf(z.string()),
  summary: z.string().nullish(),
  details: z.string().nullish(),
  severity: severities,
  references: listOf(z.object({ url: z.string().nullish() })),
  database_specific: extras,
  affected: listOf(
    z.object({
      package: z.object({ ecosystem: z.string(), name: z.string() }).nullish(),
      severity: severities,
      versions: listOf(version),
      ranges: listOf(z.object({ type: z.string(), events: listOf(event) })),
      database_specific: extras,
    }),
  ),
});
type OsvRecord = z.output<typeof recordSchema>;

function toAdvisory({ id, aliases, summary, details, references, database_specific }: OsvRecord): Advisory {
  const rating = database_specific?.severity;
  const links = references.flatMap(({ url }) => (url && /^https?:\/\//.test(url) ? url : []));
  return {
    id,
    aliases,
    summary: (summary || details || id).slice(0, MAX_SUMMARY_LENGTH).replace(/\s+/g, ' ').trim(),
    references: links.slice(0, MAX_REFERENCES),
    rating: typeof rating === 'string' ? rating.toLowerCase() : undefined,
  };
}

function toPackages(record: OsvRecord): AffectedPackage[] {
  return record.affected.flatMap(({ package: named, severity, versions, ranges, database_specific }) => {
    // An ecosystem may be followed by the address of a repository.
    const ecosystem = named?.ecosystem.split(':', 1)[0] ?? '';
    if (!named || !isEcosystem(ecosystem) || database_specific?.informational === 'unmaintained') return [];
    const cvss = cvssScore((severity.length > 0 ? severity : record.severity).map(({ score }) => score));
    const versionRanges = ranges.filter(({ type }) => type !== 'GIT');
    return { ecosystem, name: named.name, affected: { cvss, versions, ranges: versionRanges } };
  });
}

/** One record, a list of them, the answer of OSV's query API, or one record a line. */
function* recordsIn(text: string): Generator<{ value: unknown; line?: number }> {
  const isOneALine = /^\s*\{.*\}[ \t\r]*\n\s*\{/.test(text);
  for (const [index, part] of (isOneALine ? text.split('\n') : [text]).entries()) {
    if (part.trim() === '') continue;
    const line = isOneALine ? index + 1 : undefined;
    try {
      const parsed = JSON.parse(part);
      for (const value of [parsed?.vulns ?? parsed].flat()) yield { value, line };
    } catch (error) {
      yield { value: error, line };
    }
  }
}

class Conversion {
  readonly problems: ImportProblem[] = [];
  readonly skipped: Record<string, number> = Object.create(null);
  readonly #writer: AdvisoryWriter;

  constructor(writer: AdvisoryWriter) {
    this.#writer = writer;
  }

  addFile(file: SourceFile): void {
    const { name, size } = file;
    if (size > MAX_FILE_BYTES) throw new Error(`${name} is larger than a file of advisories may be (256 MB)`);
    const head = file.head();
    for (const { value, line } of recordsIn(decodeText(head.length === size ? head : readFileSync(file.path)))) {
      const problem = value instanceof Error ? `Not valid JSON: ${value.message}` : this.#addRecord(value);
      if (problem && this.problems.length < MAX_PROBLEMS) this.problems.push({ file: name, line, message: problem });
      else if (problem) this.#skip('further unreadable records');
    }
  }

  /** Returns what is wrong with the record, if anything. */
  #addRecord(value: unknown): string | undefined {
    const { data: record, error } = recordSchema.safeParse(value);
    if (!record) return `Not an OSV record: ${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`;
    const packages = record.withdrawn ? [] : toPackages(record);
    const ecosystem = record.affected[0]?.package?.ecosystem.split(':', 1)[0] ?? 'no package';
    if (record.withdrawn) this.#skip('withdrawn');
    else if (packages.length === 0) this.#skip(isEcosystem(ecosystem) ? 'unmaintained' : ecosystem);
    if (record.withdrawn || packages.length > 0) this.#writer.add(toAdvisory(record), record.modified ?? '', packages);
    return undefined;
  }

  #skip(kind: string): void {
    this.skipped[kind] = (this.skipped[kind] ?? 0) + 1;
  }
}

export function convertAdvisories(files: readonly SourceFile[], directory: string): ImportReport {
  const writer = new AdvisoryWriter(directory);
  try {
    const conversion = new Conversion(writer);
    for (const file of files) conversion.addFile(file);
    return { entries: writer.finish(), problems: conversion.problems, skipped: { ...conversion.skipped } };
  } finally {
    writer.close();
  }
}
