// The errors that cancel a run, suspend it, or fail a node without a retry.

/** Somebody cancelled the run, or its parent ended. */
export class Cancelled extends Error {}

/** The process lets go of the run, which stays as it is on disk and is taken up again from there. */
export class Suspended extends Error {}

/** A node's failure that another attempt cannot mend. */
export class PermanentFailure extends Error {}
