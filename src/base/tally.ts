export interface TalliedVerdict {
  readonly recommendedAction: string;
  readonly actionIfEnforced?: string;
  readonly threatLevel: string;
}

/** How the areas report finished work to the metrics. Each is called once the work is committed. */
export interface Tally {
  scanRecorded(origin: string, verdict: TalliedVerdict, ms: number): void;
  messagesAccepted(count: number): void;
  /** A transfer or a clip has taken this status. */
  fileMoved(kind: string, status: string): void;
  runsEnded(status: string, count: number): void;
}
