// Values that are named as secrets and are meant to be shared. They are masked, but not reported.
import { matchesOf } from '../text/matches.js';
import type { SecretMatch } from './secret-match.js';
import { isGeneratedKey } from './secret-values.js';

/** A vendor's token is a secret wherever it stands. */
const SHAPELESS = new Set(['password', 'generic-secret', 'connection-string', 'aws-secret-key', 'azure-access-key']);
const REACH_CHARS = 400;

/** Vault's transit engine, dotenvx, ejson, AWS KMS, and a Sealed Secret, which starts with its RSA block's length. */
const CIPHERTEXT =
  /^(?:vault:v\d{1,4}:[\w+/]{32}|encrypted:[\w+/]{64}|EJ\[1:|AQ[EI]CAH[\w+/]{100}|A(?:g[A-D]|Q[A-D])[A-Za-z\d+/]{360})/;
/** The keys that Stripe and Mapbox issue for web pages. */
const PUBLISHABLE = /^pk(?:_live_|_test_|\.eyJ)/;
const SEALED_SECTION = /encryptedData|(?:template|stringData|data|kind|apiVersion|status)\\?"?:|---|\}/g;
const SEALED_VALUE = /^(?:Ag[A-Za-z\d+/]{12}|[A-Za-z\d+/]{44})[A-Za-z\d+/]*=*$/;

const DEFAULT_PASSWORD =
  /^(?:(?:postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|redis|rabbit(?:mq)?|minio(?:admin)?|neo4j|elastic|oracle|root|admin|guest|user|example|dev(?:elopment)?|local|docker|demo|test(?:ing)?|app|default|pass(?:word)?|secret)[_-]?(?:pw|pwd|pass)?(?:1|123|1234)?!?|1234(?:5|56|5678)?)$/i;
const LOOPBACK = String.raw`(?:[\w-]{1,63}\.)?localhost|127\.0\.0\.\d{1,3}|0\.0\.0\.0|\[::1\]|host\.docker\.internal`;
/** A name without a dot is a container's, and the others are reserved for examples. */
const LOCAL_HOST = new RegExp(
  String.raw`^@(?:${LOOPBACK}|(?![\w-]{0,40}pro?d)[a-z][\w-]{0,62}|(?:[\w-]{1,63}\.){0,3}(?:example\.(?:com|org|net)|test|invalid))(?![\w-]|\.\w)`,
  'i',
);
const NAMES_LOOPBACK = new RegExp(String.raw`(?<![\w.-])(?:${LOOPBACK})(?![\w-]|\.\w)`, 'i');

const MEETING_HOST = String.raw`(?:zoom(?:gov)?\.(?:us|com)|webex\.com|teams\.(?:microsoft|live)\.com|meet\.google\.com|meet\.jit\.si|gotomeeting\.com|meet\.goto\.com|whereby\.com|chime\.aws|ringcentral\.com|meeting\.tencent\.com)`;
const IN_MEETING_LINK = new RegExp(
  String.raw`[/.]${MEETING_HOST}\\?/[^\s"'<>]{0,200}[?&;](?:pwd|pw|passcode|password)=$`,
  'i',
);
const MEETING = new RegExp(
  String.raw`[/.]${MEETING_HOST}\\?/|(?:meeting|webinar|besprechungs)[ _-]?(?:id|number)`,
  'i',
);
const MEETING_CODE_LABEL = /(?:passcode|(?:meeting|webinar|event|h323|pstn)[ _]password)(?: is)?\W{1,8}$/i;
/** A bare "Password" is the meeting's when it starts a line or a field, and no account is named. */
const BARE_LABEL = /(?:\n|\\n|[,.(|] ?|\d )[ \t*"\\]{0,8}(?:password|passwort|kennwort)\W{1,8}$/i;
const ACCOUNT = /user|login|account|admin|database|server/i;

function markSealed(text: string): Uint8Array {
  const isSealed = new Uint8Array(text.length);
  let start: number | undefined;
  for (const { 0: mark, index } of matchesOf(SEALED_SECTION, text)) {
    if (start !== undefined) isSealed.fill(1, start, index);
    start = mark === 'encryptedData' ? index : undefined;
  }
  return start === undefined ? isSealed : isSealed.fill(1, start);
}

function isLocalDefault(value: string, before: string, after: string, type: string): boolean {
  if (type !== 'connection-string') {
    const line = `${before.slice(before.lastIndexOf('\n') + 1)} ${after.split('\n', 1)[0]}`;
    return DEFAULT_PASSWORD.test(value) && NAMES_LOOPBACK.test(line);
  }
  const isUserName = before.endsWith(`//${value}:`) && !isGeneratedKey(value);
  return (isUserName || DEFAULT_PASSWORD.test(value)) && LOCAL_HOST.test(after);
}

function isMeetingCode(value: string, before: string, after: string): boolean {
  if (IN_MEETING_LINK.test(before)) return true;
  if (!/^[A-Za-z\d]{4,16}$/.test(value)) return false;
  if (MEETING_CODE_LABEL.test(before)) return MEETING.test(before) || MEETING.test(after);
  return BARE_LABEL.test(before) && MEETING.test(before.slice(-200)) && !ACCOUNT.test(before.slice(-200));
}

/** Leaves out ciphertext, publishable keys, default passwords of local hosts, and the passcodes of meetings. */
export function withoutHarmless(text: string, found: readonly SecretMatch[]): SecretMatch[] {
  if (found.length === 0) return [];
  const isSealed = text.includes('encryptedData') ? markSealed(text) : undefined;
  return found.filter(({ type, start, end }) => {
    if (!SHAPELESS.has(type)) return true;
    const value = text.slice(start, end);
    if (CIPHERTEXT.test(value) || PUBLISHABLE.test(value) || (isSealed?.[start] && SEALED_VALUE.test(value)))
      return false;
    const before = text.slice(Math.max(0, start - REACH_CHARS), start);
    const after = text.slice(end, end + REACH_CHARS);
    return !isLocalDefault(value, before, after, type) && !(type === 'password' && isMeetingCode(value, before, after));
  });
}
