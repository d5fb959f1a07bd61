// All that the clients sent and were told. It is plain data, so that a test can write one by hand.

/** `unknown`: no answer came, so the request may or may not have taken effect. */
export type Outcome = 'acknowledged' | 'refused' | 'unknown';

export interface Sent {
  readonly outcome: Outcome;
  /** What the acknowledgement called it. MQTT's names nothing. */
  readonly id?: string;
}

/** Its name is unique. */
export interface Content {
  readonly name: string;
  readonly sha256: string;
  readonly isMalicious: boolean;
}

export interface SentFile extends Sent, Content {}

/** Content at an entrance that only says whether it may pass. One that is `refused` was stopped with no scan. */
export interface Passage extends Content {
  readonly origin: 'icap' | 'clamd' | 'litellm' | 'hook' | 'mcp';
  readonly answer: 'passed' | 'stopped' | 'refused' | 'unknown';
}

export interface DropFolderContents {
  /** The names in `in`. */
  readonly waiting: readonly string[];
  readonly delivered: readonly Pick<Content, 'name' | 'sha256'>[];
  /** The paths that the reports give as delivered or held. */
  readonly reported: readonly string[];
}

export interface SentScan extends SentFile {
  /** Of a scan that was answered with its verdict. */
  readonly threatLevel?: string;
}

/** Its `data`, which is JSON text, is unique. */
export interface SentMessage extends Sent {
  readonly data: string;
  readonly dest?: string;
}

/** A value for one key of one state table. */
export interface SentState extends Sent {
  readonly value: number;
  /** What a read found just before, if it was answered. */
  readonly before?: number | null;
}

export interface SentRun extends Sent {
  readonly token: string;
}

export interface Poll {
  readonly inbox: string;
  readonly limit: number;
  readonly askedAt: number;
  readonly endedAt: number;
  /** Undefined when the reply was lost. */
  readonly messages?: readonly { readonly id: string; readonly data: string }[];
}

export interface Download {
  readonly id: string;
  /** Undefined when it broke off. */
  readonly sha256?: string;
  /** With `ack=true`, or from the quarantine. */
  readonly keepsFile: boolean;
}

/** A request that a workflow's step made. */
export interface Call {
  readonly runId: string;
  readonly step: string;
  readonly idempotencyKey: string;
}

export class Ledger {
  readonly scans: SentScan[] = [];
  readonly messages: SentMessage[] = [];
  /** Each was sent after the last was answered. */
  readonly states: SentState[] = [];
  readonly transfers: SentFile[] = [];
  readonly runs: SentRun[] = [];
  readonly polls: Poll[] = [];
  /** When the `ack` of a leased message was first answered, by its id. */
  readonly settledAt: Record<string, number> = {};
  readonly downloads: Download[] = [];
  /** In the order of arrival. Each is answered with its index. */
  readonly calls: Call[] = [];
  /** The scan id of each webhook that came. */
  readonly webhooks: string[] = [];
  readonly passages: Passage[] = [];
  readonly drops: Content[] = [];
  /** Once the server has stopped. */
  dropFolder: DropFolderContents = { waiting: [], delivered: [], reported: [] };
  /** The readings that the service took, in the order of arrival. */
  readonly forwarded: { readonly token: string; readonly idempotencyKey: string }[] = [];
  readonly syslog: { readonly event: string; readonly id: string; readonly time: string }[] = [];
  /** What went wrong in plain sight: a 500, a crash, a server that did not recover. */
  readonly surprises: string[] = [];
}
