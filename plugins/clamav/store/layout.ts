// What an import leaves on disk. Each .cvd or .cld is a database, and so are the loose files together. A database's
// folder is named by the digest of its source, so that the next import can link it if that has not changed.
//
//   DIGEST/database.json   the Manifest
//   DIGEST/standard/       a group of signatures: tables of records, and `body/` for patterns
//   DIGEST/pua/            the same, from the files of potentially unwanted applications
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HashAlgorithm } from 'sallyport/formats';
import type { ImportProblem } from 'sallyport/plugin';

export const FORMAT = 1;
export const MANIFEST_FILE = 'database.json';
export const BODY_FOLDER = 'body';

export const GROUPS = ['standard', 'pua'] as const;
export type Group = (typeof GROUPS)[number];

export type HashKind = 'hdb' | 'mdb' | 'imp' | 'fp';
/** `line` has the MD5 of each other signature's line by its name, since an .ign2 file may name one by both. */
export type TableName = `${HashKind}-${HashAlgorithm}` | 'line';

export interface GroupManifest {
  readonly signatures: number;
  readonly tables: readonly TableName[];
  readonly hasBody: boolean;
  /** The lines of .cdb files. */
  readonly metadataSignatures: readonly string[];
}

/** These are the same databases wherever they come from. Two third parties may choose one name. */
export const OFFICIAL_NAMES = ['main', 'daily', 'bytecode'];

/** Of a .cvd or .cld. The name is an official one, or else the file's path without its extension. */
export interface Release {
  readonly name: string;
  readonly version: number;
}

export interface Manifest {
  readonly format: number;
  readonly release?: Release;
  readonly groups: Partial<Record<Group, GroupManifest>>;
  /** `name`, or `name:md5`. */
  readonly ignored: readonly string[];
  readonly skipped: Readonly<Record<string, number>>;
  readonly problems: readonly ImportProblem[];
}

export function readManifest(directory: string): Manifest {
  const manifest: Manifest = JSON.parse(readFileSync(join(directory, MANIFEST_FILE), 'utf8'));
  if (manifest.format > FORMAT) throw new Error(`These signatures are in format ${manifest.format}: upgrade Sallyport`);
  return manifest;
}

export const databasesIn = (set: string): string[] => readdirSync(set).map((name) => join(set, name));

/** Whether `others` hold a later version of it, as when a daily.cld has succeeded a daily.cvd. */
export function isSuperseded(release: Release | undefined, others: readonly (Release | undefined)[]): boolean {
  return others.some((other) => release && other?.name === release.name && other.version > release.version);
}
