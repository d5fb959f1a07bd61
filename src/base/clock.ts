/** Milliseconds since the Unix epoch. It is passed in, so that tests need not sleep. */
export type Clock = () => number;

export const toIso = (time: number): string => new Date(time).toISOString();
export const toIsoOrNull = (time: number | null): string | null => (time === null ? null : toIso(time));
