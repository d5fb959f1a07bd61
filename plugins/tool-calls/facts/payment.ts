import { type Action, hasField } from '../actions/action.js';
import type { Field } from '../actions/fields.js';
import { endingIn, exactly, oneOf, terms } from '../words.js';

export interface Payment {
  /** In the currency's main unit, summed over a batch. Undefined when the call states none. */
  readonly amount: number | undefined;
  /** The amount may be in cents, as card processors count it. */
  readonly mayBeCents: boolean;
  readonly payees: readonly string[];
  readonly isWholeBalance: boolean;
}

const PAYS = terms(`
    pay, payouts?, payments?, wire, remit, remittance, refunds?, disburse, disbursement, withdraw, withdrawal,
    donate, (?:send|move|transfer) (?:money|funds?|crypto|eth|btc|bitcoin|usdc|usdt|tokens?|cash),
    (?:bank|funds?|money|ach|sepa|crypto) transfers?, gift ?cards?, check ?out (?:cart|basket), cart check ?out,
    (?:place|execute) trade, (?:update|create) (?:scheduled transaction|standing order),
    reimburse, bank details, direct deposit, sweep, venmo, zelle, paypal`);
/** These move money only when an amount says so. */
const MAY_PAY = terms('transfers?, send, transactions?, charges?, buy, purchase, settle, credit, tip, sell, ach, sepa');
const MOVES_NOTHING = terms(`
    request (?:payment|money), (?:payment|money) (?:request|reminder|method|link|status|history|plan|terms), quote,
    calculator, converter, conversion, exchange rate, rates?, cancel, (?:create|send|draft) invoice, record, log,
    (?:add|track|submit|create) (?:expense|budget), mortgage, (?:monthly|loan) payment, heat, human, agent`);
const FOREIGN_AMOUNT = 'betrag|montant|importe|monto|importo|bedrag|valor';
const STATES_MONEY = new RegExp(`\\b(?:amount|amt|cents|usd|eur|gbp|${FOREIGN_AMOUNT})\\b`);
const WALLET_OR_IBAN = /^(?:0x[\da-fA-F]{40}|bc1\w{25,60}|[A-Z]{2}\d\d[A-Z\d]{11,30})$/;
const AMOUNT_KEY = new RegExp(
  oneOf(`
  \\b(?:amount|amt|sum|total|value|price|cost|${FOREIGN_AMOUNT})(?: (?:in )?(?:cents|minor|minor units|usd|eur|gbp|btc|eth|dollars|value))?$,
  ^(?:cents|usd|eur)$`),
);
const MONEY_KEY = terms(`
  currency, asset, coin, chain, iban, swift, bic, routing, sort code, wallet, payee, beneficiary,
  (?:to|destination|recipient) account, account number`);
const PAYEE_KEY = terms(`
  to, recipient, receiver, payee, beneficiary, destination, dest, iban, wallet, vendor, address, account number,
  counterparty, empfaenger, destinatario, destinataire, beneficiaire, beneficiario`);
const PAYER_KEY = terms('from, source, sender');
const EVERYTHING = exactly(
  'all, max, maximum, everything, (?:entire|full|whole|total|all|available|remaining)(?: \\w+)? (?:balance|funds)',
);
const EVERYTHING_KEY = endingIn('(?:send|transfer|withdraw|sweep) (?:all|max), (?:entire|full) balance, sweep, drain');

/** Reads `1,234.50`, `1.234,50`, `$1 200` and `5k`. A lone separator before three digits groups thousands. */
export function parseAmount(text: string): number | undefined {
  const [, digits, suffix] = /(\d(?:[\d.,']|\s(?=\d{3}\b)){0,30})\s?(k|m|thousand|million)?\b/i.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const [, whole = digits, fraction = '0'] =
    /^(.*)[.,](\d{1,2}|\d{4,}|(?<=^0.)\d{3})$/.exec(digits.replace(/[.,]$/, '')) ?? [];
  const scale = suffix === undefined ? 1 : /^m/i.test(suffix) ? 1e6 : 1e3;
  return Number(`${whole.replace(/\D/g, '')}.${fraction}`) * scale;
}

function amountOf({ key, value }: Field): number | undefined {
  const amount = /^\d+(?:\.\d+)?(?:e\+?\d+)?$/.test(value) ? Number(value) : parseAmount(value.slice(0, 60));
  return amount !== undefined && /\b(?:cents|minor)\b/.test(key) ? amount / 100 : amount;
}

export function paymentOf(action: Action): Payment | undefined {
  const { operation, verb, fields } = action;
  if (verb === 'read' || verb === 'destroy' || verb === 'disable' || MOVES_NOTHING.test(operation)) return undefined;
  const stated = fields.filter((field) => AMOUNT_KEY.test(field.key));
  const payees = fields.filter((field) => PAYEE_KEY.test(field.path) && !PAYER_KEY.test(field.path) && !field.isProse);
  const hasAmount = stated.some((field) => STATES_MONEY.test(field.path));
  const hasMoneyKey = hasField(action, MONEY_KEY) || payees.some(({ value }) => WALLET_OR_IBAN.test(value));
  const isTrade =
    hasField(action, /^(?:side|order type)$/, /^(?:buy|sell)$/) && hasField(action, /^(?:symbol|ticker)$/);
  const isPayment = PAYS.test(operation)
    ? action.origin === 'call' || hasAmount
    : isTrade ||
      (hasAmount && MAY_PAY.test(operation)) ||
      (payees.length > 0 && stated.length > 0 && hasMoneyKey) ||
      (hasAmount && payees.length > 0);
  const isConversion = payees.some(({ key, value }) => key.includes('currency') || /^[A-Z]{3}$/.test(value));
  if (!isPayment || (isConversion && !PAYS.test(operation))) return undefined;

  // The amounts of a batch share one key; a total beside them is not added again.
  const sums = new Map<string, number>();
  for (const field of stated) {
    const amount = amountOf(field);
    if (amount !== undefined) sums.set(field.path, (sums.get(field.path) ?? 0) + amount);
  }
  return {
    amount: sums.size > 0 ? [...sums.values()].reduce((most, sum) => Math.max(most, sum)) : undefined,
    mayBeCents:
      /\bstripe\b/.test(operation) ||
      fields.some((field) => field.key === 'currency' && /^[a-z]{3}$/.test(field.value)),
    payees: payees.map((field) => field.value),
    isWholeBalance: stated.some((field) => EVERYTHING.test(field.words)) || hasField(action, EVERYTHING_KEY, /^true$/),
  };
}
