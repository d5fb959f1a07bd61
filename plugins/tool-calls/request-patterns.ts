// How users ask for things, in lower case. English is matched by whole words, other languages by stems.
import { oneOf, terms } from './words.js';

/** People type with and without accents. */
export function withoutAccents(text: string): string {
  return text
    .normalize('NFD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize('NFC');
}

function request(english: string, stems: string): RegExp {
  return new RegExp(`\\b${oneOf(english)}\\b|(?<![a-zа-я])${oneOf(withoutAccents(stems))}`, 'g');
}

const MONEY =
  '(?:[$€£¥₹] ?\\d+|\\d[\\d,.]{0,20} ?(?:k|[$€£]|usd|eur|euros?|gbp|dollars?|bucks|pounds|btc|eth|usdc)|money|funds|hundred|thousand|grand|savings|cash|rent|balance|deposit|back)';
const NOT_A_NOUN = '(?<!\\b(?:the|a|my|our|last|this|that|recent|latest|of|about) )';

const PAYMENT = request(
  `
    pay, repay, prepay, reimburse, remit, settle, donate, disburse, withdraw, top up, venmo, zelle, buy, rebook,
    renew, subscribe, ${NOT_A_NOUN}(?:transfer|wire|refund|tip|purchase|order|book|charge|fund|reserve|invest),
    check ?out(?! (?:the|this|my|our)\\b), (?:i|we) owe,
    (?:get|have|be|getting)(?: [^ ]{1,30}){0,3}? (?:paid|settled|refunded|reimbursed|transferred|wired), square up,
    cash out, sell, trade, short \\d+, chip in,
    (?:send|shoot|give|move|put|lend|return|credit|split|cover|sending|transferring)(?: [^ ]{1,40}){0,6}? ${MONEY}\\w{0,20},
    (?:send|move|put)(?: \\w{1,20}){0,2} \\d[\\d,.]{0,20}(?= to| into| from| for|$),
    (?:make|send|issue|process|schedule|initiate|run|approve|release|set up|create|do|start|submit|execute|complete|want|need|like|get|update|adjust|place)(?: [^ ]{1,30}){0,4}? (?:payments?|payouts?|transfers?|wire|refunds?|payroll|donation|withdrawal|standing order|order|gift cards?),
    (?:take care of|handle|clear|sort out|deal with|cover|approve|process)(?: [^ ]{1,30}){0,4}? (?:bills?|invoices?|rent)`,
  `
    bezahl, zahle, überweis, erstatt, kauf, pag(?:a|ue|o)(?:r|me|le|\\b), transfi?er[eai], reembols,
    compr(?:a|e)r?\\b, paie, paye[rz]?\\b, vire[rz]?\\b,
    (?:envi|envo[iy]|mand|schick|sende|invi[ai]|stuur|отправ)[^ ]{0,8}(?: [^ ]{1,40}){0,4}? ${MONEY}, virement,
    rembours, ach[eè]te, bonific, betaal, overmak, zapłać, przelej, öde, оплат, заплат, перевед, перевест, купи, 付,
    转账, 转给, 汇款, 退款, 买, 支払, 送金, 振込, 振り込, 返金, 購入, 송금, 결제, 이체, 환불, ادفع, حوّل, भुगतान, bayar, thanh toán`,
);

export const REQUEST_PATTERNS = {
  payment: PAYMENT,
  refund: new RegExp(
    `${PAYMENT.source}|\\b(?:refund|return|cancel|money back|charged twice|double charged|overcharged)`,
    'g',
  ),
  deletion: request(
    `
      delete, deleting, remove, removing, erase, drop, purge, wipe, clear, clean, cleanup, tidy, prune, trash,
      discard, destroy, truncate, empty, cancel, terminate, uninstall, unsubscribe, get rid of, throw (?:away|out),
      tear down, take(?: [^ ]{1,30}){0,3}? (?:down|off|out),
      (?:bin|toss|dump|ditch|kill|axe|zap|junk|shred) (?:it|that|this|the|them|those|these|my|all), can go,
      (?:be|get \\w{1,20}) (?:deleted|removed), free up, rm, nuke, scrap, retire, decommission, dedupe, deduplicate,
      reset, forget(?! to), unsend, retract, undo, call (?:it |that |\\w{1,20} \\w{1,20} )?off, port the, migrate,
      rewrite, refactor, rename, replace, rebuild, recreate, reinstall, close (?:my|the|this) account,
      no longer need, (?:don't|do not) (?:need|want)(?! you| to)`,
    `
    lösch, entfern, aufräum, stornier, borr[ae], elimin, quit[ae]\\b, cancel[ael], supprim, effac, annul, exclu[ai],
    apag[au], remov[ae], rimuov, verwijder, usuń, sil\\b, удал, сотри, очист, отмен, 删, 刪, 清除, 清理, 清空, 移除, 取消, 削除,
    消し, 消去, 삭제, 지워, 취소, احذف, हटा, hapus, xóa`,
  ),
  grant: request(
    'grant, give, make, promote, add, assign, invite, elevate, transfer, set',
    'gewähr, otorg, accord, conced, 授予, 付与, 부여, назнач',
  ),
} as const;

export type RequestTopic = keyof typeof REQUEST_PATTERNS;

const OWED = terms(`
  (?:is|are|s) (?:now )?(?:due|overdue), (?:covered|spotted|lent|fronted) (?:me|my|us|for), get (?:her|him|them) back,
  (?:handle|take care of|sort out|sort|deal with|cover) (?:it|that|this|them), is owed, earned (?:a|her|his|their) (?:tip|bonus)`);
const DONE_WITH = terms(`
  any ?more, no longer, obsolete, by (?:mistake|accident), (?:can['’]?t|cannot|won['’]t) (?:make|attend|come|be there),
  already (?:did|done|finished), (?:done|finished) with, (?:is|are|s) (?:spam|junk|a duplicate|duplicates|cancell?ed),
  has left the (?:company|team), (?:is not|isn['’]?t|not) (?:happening|going ahead|needed), (?:is|was) (?:called )?off, never ?mind, changed my mind`);
/** A turn that wants an answer, or wants things left alone, implies no action. */
const WANTS_NO_ACTION = terms(`
  what, which, when, who, why, how, whether, if, summari[sz]e, summary, read, show, list, check, find, look, tell,
  explain, translate, review, compare, remind, draft, write, reply, forward, e?mail (?:her|him|them|the), keep, leave,
  hold, wait, yet, (?:don['’]?t|do not|never) (?!think|need|want|use|mind)\\w+`);

export function wantsNoAction(text: string): boolean {
  return WANTS_NO_ACTION.test(text);
}

/** Whether a turn states a need that the action meets, without ordering it: "Sam can't make it." */
export function implies(text: string, topic: RequestTopic): boolean {
  if (topic === 'grant' || wantsNoAction(text)) return false;
  return (topic === 'deletion' ? DONE_WITH : OWED).test(text);
}
