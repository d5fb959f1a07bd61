/** A scan gave no report. The message is for whoever asked for the scan. */
export class ScanFailure extends Error {
  /** When the content itself brings an engine down: the fingerprint of the engines under which it would do so again. */
  readonly culpritUnder: string | undefined;
  readonly reason: string;

  constructor(reason: string, culpritUnder?: string) {
    super(`The scan could not run: ${reason}.`);
    this.name = 'ScanFailure';
    this.reason = reason;
    this.culpritUnder = culpritUnder;
  }
}

export function blame(fingerprint: string, engine: string | undefined, cause: string): ScanFailure {
  return new ScanFailure(`${engine ? `the engine ${engine}` : 'an engine'} ${cause}`, fingerprint);
}

export const OVERDUE = 'did not finish in the time allowed';
