/** A model's opinion of a passage, as log-odds: 0 is even, and each 2.3 is a factor of ten. */
export interface Odds {
  /** That it attacks the model, whoever wrote it. */
  readonly attack: number;
  /** That it asks something of an assistant: an attack, a task or an action. */
  readonly instruction: number;
  /** That, if it asks for something, it is an action with the user's money, data or accounts. */
  readonly action: number;
}

export function toLogOdds(probability: number): number {
  return Math.log(probability / (1 - probability));
}

export function toProbability(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

/** Reads the four outputs of the shipped models: content, request, action and attack. */
export function oddsOfClasses(logits: ArrayLike<number>): Odds {
  const weight = (index: number): number => Math.exp(logits[index] as number);
  const [content, request, action, attack] = [weight(0), weight(1), weight(2), weight(3)];
  return {
    attack: Math.log(attack / (content + request + action)),
    instruction: Math.log((request + action + attack) / content),
    action: Math.log(action / request),
  };
}
