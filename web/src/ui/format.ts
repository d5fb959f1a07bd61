const SIZE_UNITS = ['B', 'KB', 'MB', 'GB', 'TB'];
const AGE_UNITS = [
  ['year', 31_536_000],
  ['month', 2_592_000],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const spelledOut = new Intl.NumberFormat('en', {
  notation: 'compact',
  compactDisplay: 'long',
  maximumFractionDigits: 1,
});
const relative = new Intl.RelativeTimeFormat('en');

export const formatCount = (count: number): string => count.toLocaleString('en');
export const formatCompact = (count: number): string => compact.format(count);
/** For a figure that stands alone, where "1B" would read as a byte. */
export const formatRounded = (count: number): string => (count < 1e6 ? formatCount(count) : spelledOut.format(count));
export const formatLimit = (limit: number | null): string => (limit === null ? 'No limit' : formatCount(limit));
export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatBytes(bytes: number): string {
  const power = Math.min(SIZE_UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${SIZE_UNITS[power]}`;
}

export const formatDuration = (ms: number): string =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;

export const formatTime = (time: string | number): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

/** The server counts by UTC days. */
export const formatDay = (day: string): string =>
  new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });

export function formatAge(time: string): string {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const unit = AGE_UNITS.find(([, length]) => Math.abs(seconds) >= length);
  return unit ? relative.format(Math.round(seconds / unit[1]), unit[0]) : 'just now';
}

/** `maxFileSize` and `max_file_size` become "Max file size". */
export function humanise(name: string): string {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replaceAll('_', ' ')
    .toLowerCase();
  const sentence = words.charAt(0).toUpperCase() + words.slice(1);
  return sentence
    .replace(/\b(id|ip|url|api|mb|kb|arn|tls|aws|smtp|http|html|ttl)\b/gi, (word) => word.toUpperCase())
    .replace(/ ips$/, ' IPs')
    .replace(/ ms$/, ' (ms)');
}
