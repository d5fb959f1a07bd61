// Device data comes back digit for digit, so the dashboard must not round it on the way either.

interface RawJson {
  rawJSON?(text: string): unknown;
}

const { rawJSON } = JSON as RawJson;

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const isRounded = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return isRounded && context?.source && rawJSON ? rawJSON(context.source) : value;
}

/** A number too large to be exact becomes a value that `JSON.stringify` writes with its own digits. */
export const parseJson = (text: string): unknown => JSON.parse(text, keepDigits);

export const prettyJson = (value: unknown): string => JSON.stringify(value, null, 2) ?? '';

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export const isSameJson = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other);
