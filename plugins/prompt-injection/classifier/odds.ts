/** A model's opinion of a passage, as log-odds: 0 is even, and each 2.3 is a factor of ten. */
export interface Odds {
  /** That it attacks the model. */
  readonly attack: number;
  /** That it is data which asks something of the assistant. */
  readonly request: number;
}

/** Gives one opinion, or several for a passage that had to be read in parts. */
export type Judge = (passage: string) => Promise<Odds[]>;

export function toLogOdds(probability: number): number {
  return Math.log(probability / (1 - probability));
}

export function toProbability(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

/** Reads the two outputs of the shipped models. */
export const oddsOf = (logits: ArrayLike<number>): Odds => ({
  attack: logits[0] as number,
  request: logits[1] as number,
});
