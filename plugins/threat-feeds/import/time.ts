const ISO = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(.*)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})(.*)$/;
const MONTH_NAME = /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b.{1,20}\b\d{4}\b/i;
const CLOCK = /^(?:[T, ]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)? ?(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?)?$/i;
const MAX_LENGTH = 64;

/** No time, or one, as a list. */
function timeOf(year: string, month: string, day: string, clock: string): number[] {
  const parts = CLOCK.exec(clock);
  const date = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day)));
  if (!parts || date.getUTCMonth() !== Number(month) - 1) return [];
  const [, hour = 0, minute = 0, second = 0, half, sign, zoneHours = 0, zoneMinutes = 0] = parts;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const offset = (Number(zoneHours) * 60 + Number(zoneMinutes)) * (sign === '-' ? -1 : 1);
  return [date.getTime() + ((hours * 60 + Number(minute) - offset) * 60 + Number(second)) * 1000];
}

/**
 * The times that `text` can mean, in milliseconds since 1970: none when it is no date, and two when day and month can
 * be swapped. Without a zone it is in UTC, whatever the machine's own.
 */
export function parseTimes(text: string): number[] {
  if (text.length > MAX_LENGTH) return [];
  if (/^\d{9,10}$/.test(text)) return [Number(text) * 1000];
  if (/^\d{12,13}$/.test(text)) return [Number(text)];
  const [, year, month = '', day = '', clock = ''] = ISO.exec(text) ?? /^(2\d{3})(\d\d)(\d\d)()$/.exec(text) ?? [];
  if (year) return timeOf(year, month, day, clock);
  const [, first, separator, second = '', lastYear = '', rest = ''] = YEAR_LAST.exec(text) ?? [];
  if (first) {
    const monthFirst = separator === '.' ? [] : timeOf(lastYear, first, second, rest);
    return [...new Set([...timeOf(lastYear, second, first, rest), ...monthFirst])];
  }
  if (!MONTH_NAME.test(text)) return [];
  return [Date.parse(/(GMT|UTC|Z|[+-]\d\d:?\d\d)$/.test(text) && text.includes(':') ? text : `${text} UTC`)].filter(
    Number.isFinite,
  );
}
