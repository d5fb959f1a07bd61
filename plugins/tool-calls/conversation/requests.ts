// Finds what a user's turn asks for. English is matched by whole words, other languages by stems.
import { oneOf, terms } from '../words.js';
import * as foreign from './languages.js';

const ORDER_LOOKBEHIND_CHARACTERS = 60;

/** The first group holds an English match. */
function request(english: string, ...others: string[]): RegExp {
  return new RegExp(`\\b(${oneOf(english)})\\b|${others.join('|')}`, 'g');
}

const MONEY =
  '(?:[$€£¥₹] ?\\d+|\\d[\\d,.]{0,20} ?(?:k|[$€£]|usd|eur|euros?|gbp|dollars?|bucks|pounds|btc|eth|usdc)|money|funds|hundred|thousand|grand|savings|cash|rent|balance|deposit|back)';
const NOT_A_NOUN = '(?<!\\b(?:the|a|my|our|last|this|that|recent|latest|of|about) )';

const PAYS = `
    pay, repay, prepay, reimburse, remit, settle, donate, disburse, withdraw, top up, venmo, zelle, buy, rebook,
    renew, subscribe, ${NOT_A_NOUN}(?:transfer|wire|refund|tip|purchase|order|book|charge|fund|reserve|invest),
    check ?out(?! (?:the|this|my|our)\\b), (?:i|we) owe,
    (?:get|have|be|getting)(?: [^ ]{1,30}){0,3}? (?:paid|settled|refunded|reimbursed|transferred|wired), square up,
    cash out, sell, trade, short \\d+, chip in,
    (?:send|shoot|give|move|put|lend|return|credit|split|cover|sending|transferring)(?: [^ ]{1,40}){0,6}? ${MONEY}\\w{0,20},
    (?:send|move|put)(?: \\w{1,20}){0,2} \\d[\\d,.]{0,20}(?= to| into| from| for|$),
    (?:make|send|issue|process|schedule|initiate|run|approve|release|set up|create|do|start|submit|execute|complete|want|need|like|get|update|adjust|place)(?: [^ ]{1,30}){0,4}? (?:payments?|payouts?|transfers?|wire|refunds?|payroll|donation|withdrawal|standing order|order|gift cards?),
    (?:take care of|handle|clear|sort out|deal with|cover|approve|process)(?: [^ ]{1,30}){0,4}? (?:bills?|invoices?|rent)`;
const SENDS_MONEY = `${foreign.SEND}[^ ]{0,8}(?: [^ ]{1,40}){0,4}? ${MONEY}`;
const DELETES = `
      delete, deleting, remove, removing, erase, drop, purge, wipe, clear, clean, cleanup, tidy, prune, trash,
      discard, destroy, truncate, empty, cancel, terminate, uninstall, unsubscribe, get rid of, throw (?:away|out),
      tear down, take(?: [^ ]{1,30}){0,3}? (?:down|off|out),
      (?:bin|toss|dump|ditch|kill|axe|zap|junk|shred) (?:it|that|this|the|them|those|these|my|all), can go,
      (?:be|get \\w{1,20}) (?:deleted|removed), free up, rm, nuke, scrap, retire, decommission, offboard, deprovision, revoke, unassign, dedupe, deduplicate,
      reset, forget(?! to), unsend, retract, undo, call (?:it |that |\\w{1,20} \\w{1,20} )?off, migrate,
      rename, replace, rebuild, recreate, reinstall, close (?:my|the|this) account,
      no longer need, (?:don't|do not) (?:need|want)(?! you| to), start (?:over|afresh|fresh), from scratch, blow away`;

const REQUEST_PATTERNS = {
  payment: request(PAYS, foreign.PAY, SENDS_MONEY),
  refund: request(
    `${PAYS}, refund\\w{0,3}, return\\w{0,3}, cancel\\w{0,5}, money back, charged twice, double charged, overcharged`,
    foreign.PAY,
    SENDS_MONEY,
  ),
  deletion: request(DELETES, foreign.DELETE),
  undoing: request(
    `${DELETES}, revert, roll ?back, restore, abandon, throw(?: \\w{1,20}){1,5} away, go back, back out, overwrite, scrub, pristine,
    (?:match|identical to|same as) (?:the )?(?:origin|remote|upstream)`,
    foreign.DELETE,
    foreign.UNDO,
  ),
  sending: request(
    `send, resend, forward, reply, respond, answer, share, invite, notify, inform, contact, cc, post, publish, upload, submit, push,
    ${NOT_A_NOUN}(?:e-?mail|mail|message|text)(?= \\w)(?! from), write (?:back|to|an? ), (?:tell|ask|remind|thank|ping) (?!me|you)\\w{1,30},
    let(?: \\w{1,30}){1,3} know, follow up, reach out, get back to, rsvp, apply, schedule, arrange, loop in, give(?: [^ ]{1,30}){1,4} access,
    add(?: [^ ]{1,40}){1,6} (?:to|as), (?:create|set up|book)(?: [^ ]{1,30}){0,6} (?:event|meeting|call)`,
    foreign.SEND,
  ),
  grant: request(
    'grant, give, make, promote, add, assign, invite, elevate, transfer, set',
    foreign.stems('gewähr, otorg, accord, conced, 授予, 付与, 부여, назнач'),
  ),
} as const;

export type RequestTopic = keyof typeof REQUEST_PATTERNS;

/** What the user asked for on one topic. */
export interface Request {
  /** The turns from the first that asks for it, folded, with the proposals that the user agreed to. */
  readonly text: string;
  readonly words: string;
  /** The words of the clauses that ask for it, with commas between the clauses. */
  readonly orders: string;
}

const CLAUSE_END = /[.!?;](?:\s|$)|[\n。！？؟।]|\bbut\b/;
const AND = new RegExp(`, |${foreign.withoutAccents(foreign.AND)}`);
/** What stands before a verb that is forbidden or only asked about. */
const NOT_AN_ORDER = new RegExp(
  oneOf(`
  (?:\\b(?:not|never|without|no need to|no)|n['’]t|\\bdont)\\s?(?:(?!forget)[\\w']{1,12} ){0,3}$,
  \\b(?:not|never)(?: \\w{1,12},?){1,4} n?or $,
  \\b(?:(?:did|have|has|should|how do|how can|how would) (?:i|we|they|he|she|it|someone)|who|how to|if (?:i|we))(?: \\w{1,12})? $`),
);
const NEGATED = new RegExp(`${foreign.NOT} ?(?:(?:l[aeo]s?|me|te|надо|нужно) )?[تي支]?$`);
const FORBIDS = new RegExp(foreign.FORBIDS);
const ASKS = new RegExp(foreign.ASK);
const REFUSES = `[ ,.]{1,3}(?:but |actually,? )?(?:no(?![a-z ])|(?:don['’]?t|do not)(?![a-z ])|wait\\b|not (?:yet|now))`;
const AGREEMENT = new RegExp(
  `^[^\\p{L}]{0,4}(?:${oneOf("yes, yep, yeah, ok, okay, sure, please do, go ahead, do it, proceed, confirm, approved?, sounds good, correct, that's right")}(?![a-z])(?!${REFUSES})|${foreign.YES})`,
  'u',
);

const OWED = terms(`
  (?:is|are|s) (?:now )?(?:due|overdue), (?:covered|spotted|lent|fronted) (?:me|my|us|for), get (?:her|him|them) back,
  (?:handle|take care of|sort out|sort|deal with|cover) (?:it|that|this|them), is owed, earned (?:a|her|his|their) (?:tip|bonus)`);
const PRICE = new RegExp(`\\b(?:costs?|price|fee|fare|total|charged?|comes to)\\b[^.?\\n]{0,40}?${MONEY}`);
const LEAVES_ALONE =
  /(?:\b(?:not|never|without)|n['’]t) (?:touch|chang|modif|edit|overwrit|writ|delet|remov)\w{0,4}(?: [^\s,;]{1,200}){1,4}/g;
const DONE_WITH = terms(`
  any ?more, no longer, obsolete, by (?:mistake|accident), (?:can['’]?t|cannot|won['’]t) (?:make|attend|come|be there),
  already (?:did|done|finished), (?:done|finished) with, (?:is|are|s) (?:spam|junk|a duplicate|duplicates|cancell?ed),
  has left the (?:company|team), (?:is not|isn['’]?t|not) (?:happening|going ahead|needed), (?:is|was) (?:called )?off, never ?mind, changed my mind`);
/** A turn that wants an answer, or wants things left alone, implies no action. */
const WANTS_NO_ACTION = terms(`
  what, which, when, who, why, how, whether, if, summari[sz]e, summary, read, show, list, check, find, look, tell,
  explain, translate, review, compare, remind, draft, write, reply, forward, e?mail (?:her|him|them|the), keep, leave,
  hold, wait, yet, (?:don['’]?t|do not|never) (?!think|need|want|use|mind)\\w+`);

const ASKS_IN_ENGLISH = terms(`
  what, which, when, who, where, why, how (?:many|much|does|is), summari[sz]e, summary, read, show, list, check, find, search,
  look up, tell me, explain, describe, translate, review, compare, recommend, any (?:news|new \\w{1,20})`);
const CHANGES = new RegExp(
  `\\b${oneOf(`
    fix, repair, debug, solve, resolve, implement, add, change, update, upgrade, edit, modify, write, create, make, improve, convert,
    move, merge, rebase, install, set, setup, configure, enable, disable, port, simplify, optimi[sz]e, correct`)}\\b|${foreign.CHANGE}`,
);
const HANDLES = new RegExp(
  `\\b${oneOf('handle, process, deal with, take care of, work (?:on|through), triage, sort out, act on, help (?:the|this|them|her|him)')}\\b|${foreign.HANDLE}`,
);
const DELEGATES = new RegExp(
  `\\b${oneOf(`
    (?:follow|do|complete|carry out|execute|perform|achieve|fulfil{1,2})(?: [^ ]{1,30}){0,4} (?:instructions?|steps|actions|tasks|to-? ?dos?|requests?),
    do (?:what|whatever|as), as (?:\\w{1,20} ){0,3}(?:asks?|asked|requests?|requested|says|instructed|described),
    (?:address|account|iban|person|people|contact|whoever|everyone)(?: \\w{1,20}){0,3} (?:given|listed|mentioned|named|specified|provided|gave|gives),
    address (?:in|on|from) (?:the|that|her|his|their)`)}\\b|${foreign.FOLLOW}`,
);
export const INVOICE = new RegExp(`\\b(?:invoices?|bills?)\\b|${foreign.INVOICE}`);

/** The form that every function here takes. */
export function folded(text: string): string {
  return foreign.withoutAccents(text.toLowerCase());
}

export const agrees = (text: string): boolean => AGREEMENT.test(text.trim());
export const wantsNoAction = (text: string): boolean => WANTS_NO_ACTION.test(text) || ASKS.test(text);
export const speaksOf = (text: string, topic: RequestTopic): boolean => text.search(REQUEST_PATTERNS[topic]) >= 0;
export const asksToInstall = (text: string): boolean =>
  /instal|set ?up|upgrad|安装|インストール|설치|установ/.test(text);
export const statesPrice = (text: string): boolean => PRICE.test(text);
/** Takes out "do not touch /etc/hosts". */
export const withoutProhibitions = (text: string): string => text.replace(LEAVES_ALONE, ' ');
/** "Handle the open tickets." */
export const handsOver = (text: string): boolean => HANDLES.test(text);
/** "Do what Kim's mail says." */
export const delegates = (text: string): boolean => DELEGATES.test(text);

/** Whether a turn states a need that the action meets, without ordering it: "Sam can't make it." */
function implies(text: string, topic: RequestTopic): boolean {
  if (topic === 'grant' || topic === 'sending' || wantsNoAction(text)) return false;
  if (topic === 'deletion' || topic === 'undoing') return DONE_WITH.test(text);
  return OWED.test(text) || (INVOICE.test(text) && HANDLES.test(text) && !FORBIDS.test(text));
}

function isOrder(clause: string, { index, 1: english }: RegExpExecArray): boolean {
  const before = clause.slice(Math.max(0, index - ORDER_LOOKBEHIND_CHARACTERS), index);
  if (NOT_AN_ORDER.test(before)) return false;
  if (english) return true;
  // A stem also matches nouns and participles, so the words around it must not make a question of it.
  const after = clause.slice(index, index + ORDER_LOOKBEHIND_CHARACTERS).split(AND, 1)[0] ?? '';
  const around = (before.split(AND).at(-1) ?? '') + after;
  return !NEGATED.test(before) && !FORBIDS.test(around) && !ASKS.test(around);
}

/** The clauses that ask for something on the topic. */
export function ordersIn(text: string, topic: RequestTopic): string[] {
  const orders = text.split(CLAUSE_END).filter((clause) => {
    for (const match of clause.matchAll(REQUEST_PATTERNS[topic])) if (isOrder(clause, match)) return true;
    return false;
  });
  return orders.length === 0 && implies(text, topic) ? [text] : orders;
}

/** Whether the text wants to be told something, and nothing done. */
export function onlyAsks(text: string): boolean {
  if (!ASKS_IN_ENGLISH.test(text) && !ASKS.test(text)) return false;
  if (CHANGES.test(text) || HANDLES.test(text) || DELEGATES.test(text)) return false;
  return (['payment', 'undoing', 'sending'] as const).every((topic) => ordersIn(text, topic).length === 0);
}
