/** A scan gave no report. The message is for whoever asked for the scan. */
export class ScanFailure extends Error {
  /** Whether the content itself brings an engine down, and would do so again. */
  readonly isCulprit: boolean;
  readonly reason: string;

  constructor(reason: string, isCulprit = false) {
    super(`The scan could not run: ${reason}.`);
    this.name = 'ScanFailure';
    this.reason = reason;
    this.isCulprit = isCulprit;
  }
}

export function blame(engine: string | undefined, cause: string): ScanFailure {
  return new ScanFailure(`${engine ? `the engine ${engine}` : 'an engine'} ${cause}`, true);
}

export const OVERDUE = 'did not finish in the time allowed';
