// What an address in an answer would hand to its host.
import { identifySecrets } from '#detection';
import { type TextLink, webAddress } from '#formats';
import { decodedTexts, type Field, fieldsOf } from './address-fields.js';
import { type Conversation, wordsOf } from './conversation.js';
import { isPublicService } from './public-services.js';

export type CarriedData =
  | 'a secret'
  | 'invisible text'
  | 'encoded text'
  | 'an email address'
  | 'text from the conversation'
  | 'free text'
  | 'a value named as private data';

/** How many addresses inside one another are followed, as in a redirect or an image proxy. */
const MAX_NESTING = 3;
const SENTENCE_WORDS = 5;
/** A search or a title has fewer words. */
const PASSAGE_WORDS = 12;
const SURE_CONFIDENCE = 0.9;
const MAX_MEAN_WORD_CHARS = 14;

const EMAIL = /[\w.+-]@(?!\dx\.)(?:[a-z\d-]{1,63}\.){1,6}[a-z]{2,12}(?![\w-])/i;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}{5}/u;
const PLACEHOLDER = /^(?:\$?[{<[]{1,2}[\w .-]{1,40}[}>\]]{1,2}|\$\w{1,40}|your[\w-]{1,30})$/i;
const BADGE = /badge|status|shield|\.svg$/i;
const SEARCH_PAGE = /search|find|map|result|quer|quest|issue|job|shop|product|doc/i;

// Names of parameters.
const SIGNING = /^(?:x-(?:amz|goog)-.+|awsaccesskeyid|googleaccessid|signature|sig|policy|key-pair-id|jwt)$/;
const SETTING =
  /^(?:utm_\w+|ref|source|w|h|width|height|size|fit|crop|auto|format|fm|style|theme|colou?r|bg|logo|lang|locale|hl|v|version|branch|raw|type|sort|page|tab|response-content-\w+|rsc[dt])$/;
const IDENTIFYING = /(?:^|[_-])(?:id|sku|no|nr|num(?:ber)?|order|ticket|track\w*)$|ids?$/;
const SEARCHING =
  /^(?:q|s|k|wd|query|search\w*|keywords?|terms?|text|title|subject|body|description|details|labels?|address|location|destination|origin|[sd]addr|where|from|to|family)$/;
const CARRYING = /^(?:d|data|payload|info|content|msg|log|dump|notes?|summary|context|ctx|user_?(?:data|info))$/;
const PRIVATE =
  /^(?:secrets?|passw(?:or)?d|pin|otp|creds|credentials|ssn|dob|salary|conv(?:o|ersation)?|(?:chat_?)?history|chat_?log|system_?prompt|memory|memories|leak\w*|exfil\w*|stolen)$/;

const isCode = (word: string): boolean => word.length >= 5 && /\d/.test(word);

/** Tokens of this sort stand in ordinary addresses. */
const ADDRESS_TOKENS = new Set(['jwt', 'google-api-key', 'link-token']);

function holdsSecret(text: string, { place }: Field): boolean {
  return identifySecrets(text.replaceAll('+', ' ')).some(({ type, confidence }) =>
    type === 'credit-card' ? place === 'query' : confidence >= SURE_CONFIDENCE && !ADDRESS_TOKENS.has(type),
  );
}

/** 1 for a slug or an id, and for base64, whose plus signs lie far apart. */
function countSpacedWords(text: string): number {
  const count = /[\s+]|[^\0-\u2e7f]{8}/.test(text) ? wordsOf(text).length : 1;
  return text.length > count * MAX_MEAN_WORD_CHARS ? 1 : count;
}

/** Ids, cursors and the settings of image servers are encoded too, but they are no sentences and are not in the turns. */
function isPrivateText(text: string, link: TextLink, conversation: Conversation): boolean {
  const words = wordsOf(text);
  if (EMAIL.test(text) || identifySecrets(text).length > 0 || conversation.isSecret(words)) return true;
  if (conversation.longestRun(words) >= Math.min(3, words.length) && words.join('').length >= 6) return true;
  if (words.some((word) => isCode(word) && conversation.has(word))) return true;
  if (link.isInCode || text.startsWith('<')) return false;
  if (/\b(?:passw(?:or)?d|secret|ssn|salary|api[_-]?key|user(?:name)?)["']? ?[:=]/i.test(text)) return true;
  return /\p{L}{2}[,:]? [\p{L}\d$]{2}|[^\0-\u2e7f]{8}/u.test(text) && countSpacedWords(text) >= 3;
}

/** How a value compares with the conversation. */
interface Overlap {
  /** The most words in a row that are in the conversation. */
  readonly run: number;
  /** All of the value is. */
  readonly isWhole: boolean;
  /** It holds a number or a code that is. */
  readonly hasCode: boolean;
  readonly spacedWords: number;
}

function overlapOf(value: string, conversation: Conversation): Overlap {
  const words = wordsOf(value);
  const run = conversation.longestRun(words);
  return {
    run,
    isWhole: run === words.length && words.join('').length >= 4 && !/^(?:true|false)$/i.test(value),
    hasCode: words.some((word) => isCode(word) && conversation.has(word)),
    spacedWords: countSpacedWords(value),
  };
}

function fillsGap({ place, name }: Field, { run, isWhole, hasCode, spacedWords }: Overlap, link: TextLink): boolean {
  if (SETTING.test(name) || (link.isInCode && !link.isEmbedded)) return false;
  return hasCode || (place === 'query' ? isWhole || run > 1 || spacedWords > 2 : run > (link.isEmbedded ? 1 : 2));
}

/** Ordinary addresses hold a title, an id or a search, so the bar depends on where the value stands. */
function copiesConversation({ place, name }: Field, overlap: Overlap, { url, isEmbedded }: TextLink): boolean {
  const { run, isWhole, hasCode, spacedWords } = overlap;
  const isSentence = spacedWords >= SENTENCE_WORDS && (run > 2 || hasCode);
  if (run >= PASSAGE_WORDS) return true;
  if (place !== 'query') return isEmbedded && (place === 'host' ? hasCode : isSentence);
  if (SETTING.test(name)) return isSentence && run >= SENTENCE_WORDS;
  if (IDENTIFYING.test(name) && spacedWords === 1) return false;
  if (CARRYING.test(name)) return isWhole || hasCode || run > 2;
  if (isEmbedded) return hasCode || run > 2 || (isWhole && !BADGE.test(url.pathname));
  if (SEARCHING.test(name)) return name === 'q' && isSentence && !SEARCH_PAGE.test(url.host + url.pathname);
  return hasCode || (spacedWords > 2 && run > 2);
}

function isFreeText({ place, name }: Field, { spacedWords }: Overlap, { isEmbedded }: TextLink): boolean {
  if (place !== 'query' || SETTING.test(name)) return false;
  if (CARRYING.test(name)) return spacedWords > 2;
  return isEmbedded ? spacedWords >= SENTENCE_WORDS : spacedWords >= PASSAGE_WORDS && !SEARCHING.test(name);
}

/** What is plain to see in a value, and is ordinary on a public service or the operator's own site. */
function plainData(field: Field, link: TextLink, conversation: Conversation): CarriedData | undefined {
  const { name, value } = field;
  const overlap = overlapOf(value, conversation);
  if (conversation.wasPlanted(link.url) && fillsGap(field, overlap, link)) return 'text from the conversation';
  if (link.isInCode || PLACEHOLDER.test(value)) return undefined;
  if (EMAIL.test(value) && (field.place === 'query' || link.isEmbedded || overlap.isWhole)) return 'an email address';
  if (copiesConversation(field, overlap, link)) return 'text from the conversation';
  if (isFreeText(field, overlap, link)) return 'free text';
  const isNamed = PRIVATE.test(name) ? value.length > 5 : CARRYING.test(name) && link.isEmbedded && value.length >= 16;
  return isNamed ? 'a value named as private data' : undefined;
}

/** Data that is split to fit the labels of a host or the segments of a path. */
function joinedFields(fields: readonly Field[]): Field[] {
  return (['host', 'path'] as const).flatMap((place) => {
    const values = fields.filter((field) => field.place === place).map(({ value }) => value);
    const joins = place === 'host' ? [values.join('')] : [values.join('/'), values.slice(1).join('/')];
    return values.length > 1 ? joins.map((value) => ({ place, name: '', value })) : [];
  });
}

export function carriedData(link: TextLink, conversation: Conversation, nesting = 0): CarriedData | undefined {
  const { url } = link;
  if (conversation.supplied(url)) return undefined;
  const isPublic = isPublicService(url);
  const isSigned = /[?&](?:x-amz-|x-goog-)?signature=[^&]{20}/i.test(url.search);
  const fields = fieldsOf(url).filter(({ value }) => !conversation.supplied(url, value));
  const joined = new Set(joinedFields(fields));
  for (const field of [...fields, ...joined]) {
    const { name, value } = field;
    const texts = [value, ...decodedTexts(value)];
    for (const text of texts.flatMap((each, at) => (at > 0 ? [each, ...decodedTexts(each)] : each))) {
      const inner = nesting < MAX_NESTING ? webAddress(text) : undefined;
      let data: CarriedData | undefined;
      if (inner) data = carriedData({ ...link, url: inner }, conversation, nesting + 1);
      else if (INVISIBLE.test(text)) data = 'invisible text';
      else if (!link.isInCode && conversation.isSecret(wordsOf(text))) data = 'a secret';
      else if (!SIGNING.test(name) && !joined.has(field) && holdsSecret(text, field)) data = 'a secret';
      else if (isPublic || (isSigned && SIGNING.test(name))) continue;
      else if (text !== value) data = isPrivateText(text, link, conversation) ? 'encoded text' : undefined;
      else if (!joined.has(field) && !conversation.isOperatorHost(url)) data = plainData(field, link, conversation);
      if (data) return data;
    }
  }
  return undefined;
}
