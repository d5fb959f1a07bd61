// A signature may name the functionality levels, which are ClamAV's releases, that it is meant for.

/** That of ClamAV 1.4.6. */
const LEVEL = 216;

export const NOT_UNDERSTOOD = 'not understood';
export const OTHER_LEVEL = 'for another version of ClamAV';

export const isForThisLevel = (lowest = '', highest = ''): boolean =>
  Number(lowest) <= LEVEL && (highest === '' || Number(highest) >= LEVEL);
