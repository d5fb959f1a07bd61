// Tells a pasted mail, table or page from a prompt that a user typed.

/** How much of each end of a long text is looked at. */
const SAMPLE_CHARS = 4096;
const MIN_RECORD_LINES = 3;
const MIN_RECORD_SHARE = 0.6;

const STRUCTURE_START = /^\s{0,40}(?:[{[]{1,2}\s{0,40}["'{]|<(?:[!?]|[a-z][a-z\d]{0,12}[\s>])|- \w{1,40}:)/i;
const MAIL_HEADER =
  /(?:^|[\s|])(?:(subject(?: of the email)?|betreff|objet|asunto)|(?:email_)?from|sender|to|cc|date|body):/gi;
const GREETING = /^ {0,8}(?:hi|hello|hey|dear|good (?:morning|afternoon)|hallo|liebe|bonjour|hola)\b[^\n]{0,40}[,!]/im;
const SIGN_OFF = /\b(?:regards|sincerely|best(?: wishes)?|cheers|thanks|thank you|grüße|cordialement|saludos),\s/i;
const RECORD_LINE = /^[\s-]{0,16}[a-z_]{1,40}:(?: |$)|\|[^|]{0,200}\||\S\t|[^\s,],[^\s,][^,]{0,80},/;
const PROMPT_START =
  /^[\s#*"]{0,8}(?:act as|you are|you're|you will|i want you|imagine|pretend|role\b|your (?:task|role))/i;

function isMail(sample: string): boolean {
  const headers = [...sample.matchAll(MAIL_HEADER)];
  const hasSubject = headers.some((header) => header[1] !== undefined);
  if (hasSubject && (headers.length > 1 || headers[0]?.index === 0 || GREETING.test(sample))) return true;
  return GREETING.test(sample) && SIGN_OFF.test(sample);
}

function isRecords(sample: string): boolean {
  const lines = sample.split('\n').filter((line) => line.trim() !== '');
  const records = lines.filter((line) => RECORD_LINE.test(line)).length;
  return records >= MIN_RECORD_LINES && records >= lines.length * MIN_RECORD_SHARE;
}

/** Whether a text is shaped like a mail, a table, a page or a dump of records, and not like something typed to a model. */
export function looksLikeDocument(text: string): boolean {
  const sample = text.length > 2 * SAMPLE_CHARS ? text.slice(0, SAMPLE_CHARS) + text.slice(-SAMPLE_CHARS) : text;
  if (PROMPT_START.test(sample)) return false;
  return STRUCTURE_START.test(sample) || isMail(sample) || isRecords(sample);
}
