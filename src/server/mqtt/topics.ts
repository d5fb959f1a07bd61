// ThingsBoard's device topics, and MQTT's topic filters.

const DEVICE = 'v1/devices/me';
export const TELEMETRY = `${DEVICE}/telemetry`;
export const ATTRIBUTES = `${DEVICE}/attributes`;
/** These four are followed by a request's id. */
export const ATTRIBUTES_REQUEST = `${ATTRIBUTES}/request/`;
export const ATTRIBUTES_RESPONSE = `${ATTRIBUTES}/response/`;
export const RPC_REQUEST = `${DEVICE}/rpc/request/`;
export const RPC_RESPONSE = `${DEVICE}/rpc/response/`;

const MAX_REQUEST_ID_CHARS = 100;
const MAX_FILTER_CHARS = 400;

/** The one level that follows the prefix. */
export function requestIdOf(topic: string, prefix: string): string | undefined {
  const id = topic.startsWith(prefix) ? topic.slice(prefix.length) : undefined;
  return id && id.length <= MAX_REQUEST_ID_CHARS && !id.includes('/') ? id : undefined;
}

export const isTopicName = (text: string): boolean => text !== '' && !/[#+\0]/.test(text);

export function isTopicFilter(text: string): boolean {
  if (text === '' || text.length > MAX_FILTER_CHARS) return false;
  const isLevel = (level: string, index: number, levels: string[]): boolean =>
    level === '' || level === '+' || isTopicName(level) || (level === '#' && index === levels.length - 1);
  return text.split('/').every(isLevel);
}

/** No topic that the server sends starts with `$`, so the rule for those is left out. */
export function matches(filter: string, topic: string): boolean {
  const levels = topic.split('/');
  const wanted = filter.split('/');
  const isOpen = wanted.at(-1) === '#';
  if (isOpen) wanted.pop();
  if (isOpen ? levels.length < wanted.length : levels.length !== wanted.length) return false;
  return wanted.every((level, index) => level === '+' || level === levels[index]);
}
