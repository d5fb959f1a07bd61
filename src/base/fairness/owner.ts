/** Whom work is done for. Accounts take turns, and so do the keys within one. */
export interface Owner {
  readonly account: string;
  /** A key, a user, or an origin, such as ICAP, that has neither. */
  readonly key?: string;
}

/** For the appliance's own work, and for callers who are not signed in. */
export const NOBODY: Owner = { account: '' };
