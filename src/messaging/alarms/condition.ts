// When a reading breaches an alarm rule. Pure.

const OPERATORS = {
  gt: { words: 'above', slack: -1, holds: (value, limit) => value > limit },
  ge: { words: 'at or above', slack: -1, holds: (value, limit) => value >= limit },
  lt: { words: 'below', slack: 1, holds: (value, limit) => value < limit },
  le: { words: 'at or below', slack: 1, holds: (value, limit) => value <= limit },
  eq: { words: 'equal to', slack: 0, holds: (value, limit) => value === limit },
  ne: { words: 'other than', slack: 0, holds: (value, limit) => value !== limit },
} satisfies Record<string, { words: string; slack: number; holds(value: number, limit: number): boolean }>;

export type AlarmOperator = keyof typeof OPERATORS;
export const ALARM_OPERATORS = Object.keys(OPERATORS) as AlarmOperator[];

export interface Condition {
  readonly operator: AlarmOperator;
  readonly threshold: number;
  readonly hysteresis: number;
}

export const takesHysteresis = (operator: AlarmOperator): boolean => OPERATORS[operator].slack !== 0;

/** Hysteresis moves the threshold while the alarm is raised. */
export function isBreach({ operator, threshold, hysteresis }: Condition, value: number, isRaised: boolean): boolean {
  const { slack, holds } = OPERATORS[operator];
  if (!isRaised || hysteresis === 0) return holds(value, threshold);
  // Rounded, since 0.3 - 0.1 is less than 0.2 in binary.
  return holds(value, Number((threshold + slack * hysteresis).toPrecision(15)));
}

export const describeCondition = ({ operator, threshold }: Condition): string =>
  `${OPERATORS[operator].words} ${threshold}`;
