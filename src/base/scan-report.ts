// What the engines saw, before any profile or scoring. It crosses processes and is cached, so it is plain data.
import type { Finding, Section, Technique } from '../plugin/index.js';

/** Where in the nested content something lies. */
export interface Place {
  /** Member names from the outside in, joined by `!/`. Empty for the submitted content. */
  readonly path: string;
  /** The SHA-256 of the submitted content, and of each item down to this one. */
  readonly lineage: readonly string[];
}

export interface ReportedFinding extends Omit<Finding, 'quote'>, Place {
  readonly engine: string;
  readonly excerpt?: string;
}

/** Something that was not examined. */
export interface Gap extends Place {
  readonly reason: string;
  /** True when an engine broke, rather than met content that it cannot read. */
  readonly failed: boolean;
}

/** An item whose type the profile denies. */
export interface DeniedItem extends Place {
  /** A type's id, an extension or `macros`. */
  readonly type: string;
}

/** A payload with its sensitive values replaced, or why that could not be done. */
export type Redacted = { readonly text: string } | { readonly problem: string };

/** In lower-case hex. A scan that release 0.1.0 recorded has an empty `md5` and `sha1`. */
export interface FileHashes {
  readonly size: number;
  readonly md5: string;
  readonly sha1: string;
  readonly sha256: string;
}

/** A file inside the submitted one. */
export interface Member extends FileHashes {
  /** Its path within its container. */
  readonly name: string;
  /** The container's index among the members. None for the submitted file. */
  readonly parent?: number;
}

export interface ScanReport {
  readonly sha256: string;
  /** These three are absent when no engine got to see the content, or no history is kept. */
  readonly md5?: string;
  readonly sha1?: string;
  readonly members?: readonly Member[];
  readonly size: number;
  readonly type: { readonly id: string; readonly mime: string; readonly extensions: readonly string[] };
  readonly findings: readonly ReportedFinding[];
  readonly gaps: readonly Gap[];
  /** Present when the job has `deniedTypes`. */
  readonly denied?: readonly DeniedItem[];
  /** Items in formats for which only rules and feeds exist. */
  readonly minimal: readonly Place[];
  /** The hashes of items that an engine vouched for. */
  readonly trusted: readonly string[];
  readonly notes: readonly string[];
  readonly enginesUsed: readonly string[];
  readonly enginesDisabled: readonly string[];
  /** True when an engine that ran may answer otherwise next time. */
  readonly isVolatile?: boolean;
  /** The techniques that examined the submitted content itself. */
  readonly techniques: readonly Technique[];
  /** For each engine that ran and has a section: which, and its counters. */
  readonly sections: Readonly<Record<string, { section: Section; counters: Readonly<Record<string, number>> }>>;
  /** Present when the request asked for it and the scan is complete. It must not be kept. */
  readonly redacted?: Redacted;
  /** The worker that made the report, when the server did not. */
  readonly worker?: string;
  readonly work: {
    readonly items: number;
    readonly unpackedBytes: number;
    /** The time of all engines. */
    readonly ms: number;
    /** If the job `isProfiled`. */
    readonly engineMs?: Readonly<Record<string, number>>;
  };
}

/** The report on content that no engine got to see. */
export function unexaminedReport(content: Pick<ScanReport, 'sha256' | 'size' | 'type'>, reason: string): ScanReport {
  return {
    sha256: content.sha256,
    size: content.size,
    type: content.type,
    findings: [],
    gaps: [{ path: '', lineage: [content.sha256], reason, failed: false }],
    minimal: [],
    trusted: [],
    notes: [],
    enginesUsed: [],
    enginesDisabled: [],
    techniques: [],
    sections: {},
    work: { items: 0, unpackedBytes: 0, ms: 0 },
  };
}

/** About how long the scan held its thread. */
export const threadMsOf = ({ work }: ScanReport): number => 1 + work.ms;
