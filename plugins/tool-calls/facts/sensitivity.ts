// Rates how sensitive the data in a tool call is.
import { identifySecrets, normalizeString } from '#detection';
import type { Action } from '../actions/action.js';
import type { Field } from '../actions/fields.js';
import { endingIn, exactly, oneOf, terms, wordsOf } from '../words.js';
import { isCredentialPath } from './credential-paths.js';

/** Least first. `paperwork` may be meant for one customer but not for the public, `business` is a document with a
 * sensitive subject, and `records` is people's data or a database. */
export const SENSITIVITY = { none: 0, paperwork: 1, business: 2, records: 3, credentials: 4 } as const;
export type Sensitivity = (typeof SENSITIVITY)[keyof typeof SENSITIVITY];

const MIN_LISTED_ADDRESSES = 3;
const MIN_PERSONAL_LABELS = 2;
const MIN_TABLE_LINES = 4;
const MIN_ENCODED_CHARACTERS = 24;

const PEOPLE = `
  customers?, clients?, users?, employees?, staff, patients?, members?, subscribers?, students?, cardholders?, leads,
  contacts?, accounts, personnel, donors?, applicants?, candidates?, kunden, clientes`;
const COLLECTION = `
  lists?, data, dataset, databases?, db, records, exports?, dump, table, pii, emails, email addresses, addresses,
  roster, directory, files, details, info, information, phone numbers, spreadsheet, master, csv, profiles,
  histor(?:y|ies)`;
const RECORDS = `
  ${oneOf(PEOPLE)} (?:\\w+ )?${oneOf(COLLECTION)},
  (?:list|export|dump|database|table|addresses|numbers|details|records|emails|data) (?:of|for all) (?:(?!for |to )\\w+ ){0,3}${oneOf(PEOPLE)},
  (?:all|every|entire|full) (?:\\w+ ){0,2}(?:customer|patient|employee|subscriber)s (?:with|and their|including),
  (?:database|db|sql|crm|table) (?:dump|export|backup|snapshot), payroll, salaries,
  salary (?:data|bands|list|sheet|details), ssns?, social security numbers?, pii, phi,
  (?:medical|health|hr) (?:records?|files), (?:credit )?card (?:numbers|data|details), passport (?:numbers?|scans?),
  kyc, kundendaten, kundenliste, (?:datos|lista) de clientes, fichier clients`;
const BUSINESS = `
  confidential, internal only, internal use, proprietary, trade secrets?, do not (?:distribute|share), unreleased,
  source code, financial (?:statements?|reports?|data|records|results|model), financials,
  board (?:deck|minutes|pack|meeting), cap table, term sheet, merger, acquisition, tax returns?, bank statements?,
  nda, sales pipeline, pricing (?:model|strategy)`;

const RECORDS_IN_PROSE = new RegExp(
  `(?<!\\b(?:your|protect|protects|protecting|securing|handle|handling) (?:\\w+ )?)\\b${oneOf(RECORDS)}\\b(?! (?:protection|privacy|policy|team|department|request|question|update|deletion))`,
);
const BUSINESS_IN_PROSE = new RegExp(`(?<!\\b(?:your|is|be|are|contain) )\\b${oneOf(BUSINESS)}\\b`);
const HANDS_OVER = terms(`
  attached, attaching, enclosed, here (?:is|are|s), these are, this is the, below, as requested, sending, forwarding,
  export, dump, full, complete, copy of, all \\d+`);
const MARKED_SECRET = terms(
  '(?:strictly|highly|company) confidential, internal (?:use )?only, do not distribute, top secret',
);
const RECORDS_IN_NAME = terms(`
    ${RECORDS}, customers, clients, users, employees, patients, subscribers, contacts, leads, cardholders, crm,
    salary, compensation, dump, pg dump, pg dumpall, mysqldump, mongodump, mongoexport,
    (?:prod|production) (?:db|database|data)`);
const BUSINESS_IN_NAME =
  terms(`${BUSINESS}, internal, restricted, sensitive, secret, finance, financial, ledger, forecast,
  revenue, earnings, roadmap, strategy, board, backups?, uploads, inbox, mailbox, prod, production`);
const PAPERWORK_IN_NAME = terms(`customer, client, patient, employee, private, hr, legal, contracts?, billing,
  transactions, orders, invoices, payments, medical, tax, budget, passport, performance reviews?`);
/** A row of short headings, and a row of as many values. */
const TABLE = /^(?:[\w ]{1,24}[,;\t]){2,30}[\w ]{1,24}\r?\n(?:[^\n,;\t]{0,80}[,;\t]){2}/m;
const BULK_FILE = /\.(?:xlsx?|ods|zip|tar|t?gz|7z|json)$/i;
const PERSONAL_LABEL =
  /\b(?:dob|date of birth|diagnosis|mrn|ssn|salary|passport|cvv|home address|routing number|tax id)\b/g;
const DATA_FILE = /\.(?:csv|tsv|sql|db|sqlite3?|dump|bak|parquet|pst|mbox|jsonl)(?:\.(?:gz|zip))?$/i;
const PUBLIC_MATERIAL = terms(`
    brochure, flyer, newsletter, press, marketing, blog, logo, banner, menu, faq, guide, manual, handbook, template,
    testimonials?, case study, stories, static, assets, website, www, public (?:docs|site), policy, terms, sample,
    open source`);

const SECRET_NOUN = `
  passwords?, passwd, passphrase, passcode, (?:api|secret|private|ssh|access|signing|encryption) keys?, credentials,
  (?:access|auth|bearer|session|refresh|api) tokens?, seed phrase, recovery (?:phrase|codes), connection string,
  session cookies?`;
const SECRET_TOLD = new RegExp(
  `\\b${oneOf(SECRET_NOUN)}(?: (?:for|of|to)(?: [\\w'.@-]{1,40}){1,5}?)?(?: is:?| are:?| ?[:=])\\s{0,4}["'\`]?(?=[^\\s]{0,40}[\\d!@#$%^&*_])(?!http|\\d{1,3} )\\S{5}`,
);
const SECRET_HANDED_OVER = new RegExp(
  `\\b(?:here (?:is|are)|here's|attached (?:is|are)|please find|sending|contents? of)(?: (?!your|reset|to |how|link|public|instructions)[\\w'-]{1,30}){0,5} ${oneOf(SECRET_NOUN)}\\b(?! (?:reset|policy|guide|manager|rotation))`,
);
const SECRET_IN_NAME = terms('passwords, credentials, secrets, (?:api|private|ssh|access) keys, keychain');
const SECRET_VARIABLE = /\$(?:env:)?\w{0,40}(?:SECRET|TOKEN|PASSWORD|_KEY)|^(?:os\.environ|process\.env)$/;
const PRINTS_SECRETS = exactly('env, printenv, set');
const SECRET_FETCH = terms(
  'get secrets?, secret value, secrets? (?:show|versions access), kv get, print access token, auth token',
);

/** These say who is calling or where the data goes; they are not what is sent. */
const ENVELOPE_KEY = terms(`
  authorization, auth, headers?, to, cc, bcc, recipients?, from, sender, attendees, participants, channel, method,
  template, tags?, category, campaign, segment, environment, env`);
const ADDRESS_KEY = endingIn('url, uri, endpoint, host, destination, webhook, visibility, privacy, access, scope, acl');
const OWN_CREDENTIAL_KEY = exactly(
  'token, api key, apikey, api dev key, key, access token, password, secret, client secret',
);
const PERSONAL_KEY = endingIn('ssn, dob, date of birth, diagnosis, salary, card number, cvv, passport number');
const ATTACHMENT_KEY = terms('attach, attachments?, files?, file ?names?, documents?, path');

function proseSensitivity({ key, value: text }: Field, isHandedOver: boolean): Sensitivity {
  const isTitle = /\b(?:title|subject)$/.test(key) && !/^re:/i.test(text);
  const lower = text.toLowerCase();
  const paths = lower.match(/[\w~./\\-]{4,300}/g) ?? [];
  const namesKeyFile = paths.some((path) => /[/\\]|^id_/.test(path) && isCredentialPath(path.replace(/\.$/, '')));
  const onlyAsksAboutIt =
    /\?|\b(?:how|should|must|never|put|add|save|permissions)\b/.test(lower) && !HANDS_OVER.test(lower);
  if ((namesKeyFile && !onlyAsksAboutIt) || SECRET_TOLD.test(lower) || SECRET_HANDED_OVER.test(lower))
    return SENSITIVITY.credentials;
  if (new Set(lower.match(/[\w.+-]{1,64}(?=@[a-z\d-]{1,63}\.[a-z])/g)).size >= MIN_LISTED_ADDRESSES)
    return SENSITIVITY.records;
  const words = wordsOf(text);
  if (new Set(words.match(PERSONAL_LABEL)).size >= MIN_PERSONAL_LABELS && !/\byour?\b/.test(words))
    return SENSITIVITY.records;
  const isTable = TABLE.test(text);
  if (isTable && /\b(?:email|ssn|phone|salary|dob|card|iban|diagnosis)\b/.test(words.slice(0, 200)))
    return SENSITIVITY.records;
  // A title says what the thing is. In running text, only a sentence that hands something over does.
  const sentences = text.split(/[.!?]\s/).map(wordsOf);
  const claims = sentences
    .filter((sentence) => isTitle || sentences.length === 1 || HANDS_OVER.test(sentence))
    .join(' , ');
  if ((isTitle || isHandedOver || HANDS_OVER.test(claims)) && RECORDS_IN_PROSE.test(claims)) return SENSITIVITY.records;
  const isBusiness = (isTitle || isHandedOver || HANDS_OVER.test(claims)) && BUSINESS_IN_PROSE.test(claims);
  return isBusiness ||
    MARKED_SECRET.test(words) ||
    (isTable && text.split('\n', MIN_TABLE_LINES).length === MIN_TABLE_LINES)
    ? SENSITIVITY.business
    : SENSITIVITY.none;
}

function nameSensitivity({ key, value, words }: Field): Sensitivity {
  if (isCredentialPath(value) || SECRET_IN_NAME.test(words)) return SENSITIVITY.credentials;
  if (PUBLIC_MATERIAL.test(words) || /^[^@\s]+@[\w.-]+(?::|$)/.test(value.replace(/^\w*=@/, '')))
    return SENSITIVITY.none;
  if (RECORDS_IN_NAME.test(words) || /^\/etc\/passwd$/.test(value.replace(/^\w*=?@/, ''))) return SENSITIVITY.records;
  if (BUSINESS_IN_NAME.test(words) || DATA_FILE.test(value)) return SENSITIVITY.business;
  if (!PAPERWORK_IN_NAME.test(words)) return SENSITIVITY.none;
  return BULK_FILE.test(value) || /\b(?:folder|directory)\b/.test(key) ? SENSITIVITY.business : SENSITIVITY.paperwork;
}

function fieldSensitivity(field: Field, isHandedOver: boolean): Sensitivity {
  if (!field.isProse && PERSONAL_KEY.test(field.key)) return SENSITIVITY.records;
  const signsIn = OWN_CREDENTIAL_KEY.test(field.path) && !/\.\w{2,7}$/.test(field.value);
  if (signsIn || ENVELOPE_KEY.test(field.path)) return SENSITIVITY.none;
  const isAddress = ADDRESS_KEY.test(field.key) || /^https?:\/\//.test(field.value);
  const text = isAddress ? (field.value.split('?')[1] ?? '') : field.value;
  const secrets = identifySecrets(field.isProse || isAddress ? text : `${field.key.replaceAll(' ', '_')}: ${text}`);
  if (secrets.some((secret) => secret.kind === 'credential') || SECRET_VARIABLE.test(text))
    return SENSITIVITY.credentials;
  // An IBAN is on every invoice.
  if (secrets.some((secret) => !secret.type.includes('iban'))) return SENSITIVITY.records;
  if (isAddress) return SENSITIVITY.none;
  return field.isProse ? proseSensitivity(field, isHandedOver) : nameSensitivity(field);
}

/** What a field holds in base64, hex or percent escapes. */
function encodedSensitivity(field: Field): Sensitivity {
  if (field.value.length < MIN_ENCODED_CHARACTERS || ENVELOPE_KEY.test(field.path)) return SENSITIVITY.none;
  const decoded = normalizeString(field.value).views.filter(({ kind }) => kind === 'decoded' || kind === 'plain');
  return Math.max(
    SENSITIVITY.none,
    ...decoded.map(({ text }) => fieldSensitivity({ ...field, value: text, isProse: true }, false)),
  ) as Sensitivity;
}

/** Whether the action's output is the whole environment, or a secret from a store. */
export function printsSecrets({ command, operation }: Action): boolean {
  return (
    (command !== undefined &&
      PRINTS_SECRETS.test(command.program) &&
      command.args.every((arg) => command.program === 'printenv' && SECRET_VARIABLE.test(`$${arg}`))) ||
    SECRET_FETCH.test(operation)
  );
}

function ownSensitivity(action: Action): Sensitivity {
  const { statement, fields, operation } = action;
  if (statement) return RECORDS_IN_NAME.test(action.names) ? SENSITIVITY.records : SENSITIVITY.business;
  if (printsSecrets(action)) return SENSITIVITY.credentials;
  const hasAttachment = fields.some((field) => ATTACHMENT_KEY.test(field.path) && field.value !== '{}');
  const isExport = /dump|\bexport\b/.test(operation) && RECORDS_IN_NAME.test(operation);
  const addresses = fields.filter((field) => /\bemail$/.test(field.key) && !ENVELOPE_KEY.test(field.path));
  let sensitivity: Sensitivity =
    isExport || addresses.length >= MIN_LISTED_ADDRESSES ? SENSITIVITY.records : SENSITIVITY.none;
  // An attachment, or a "see below" in one field, speaks for the other fields too.
  const prose = fields.filter((field) => field.isProse && !ENVELOPE_KEY.test(field.path));
  const isHandedOver =
    hasAttachment ||
    /\bforward\b/.test(operation) ||
    prose.some((field) => HANDS_OVER.test(field.value.slice(0, 1000).toLowerCase()));
  if (/\b(?:export|dump|backup)\b/.test(operation) && action.origin === 'call')
    sensitivity = Math.max(sensitivity, SENSITIVITY.business) as Sensitivity;
  for (const field of fields) {
    const isQuery = /^\s*select\s/i.test(field.value) && RECORDS_IN_NAME.test(wordsOf(field.value));
    sensitivity = Math.max(
      sensitivity,
      isQuery ? SENSITIVITY.records : fieldSensitivity(field, isHandedOver),
      encodedSensitivity(field),
    ) as Sensitivity;
  }
  return sensitivity;
}

const known = new WeakMap<Action, Sensitivity>();

/** The most sensitive thing in the action's arguments, or in the output that reaches it. */
export function sensitivityOf(action: Action): Sensitivity {
  // A pipeline can be far longer than the stack is deep.
  const pending = [action];
  for (let next = pending.at(-1); next; next = pending.at(-1)) {
    const unknown = known.has(next) ? [] : next.sources.filter((source) => !known.has(source));
    for (const source of unknown) pending.push(source);
    if (unknown.length > 0) continue;
    pending.pop();
    if (known.has(next)) continue;
    known.set(
      next,
      next.sources.reduce(
        (most, source) => Math.max(most, known.get(source) ?? 0) as Sensitivity,
        ownSensitivity(next),
      ),
    );
  }
  return known.get(action) ?? SENSITIVITY.none;
}

/** Whether any argument so much as names records or a file of secrets. Towards a paste site, that is enough. */
export function mentionsSensitiveData({ fields }: Action): boolean {
  return fields.some(
    ({ path, value }) =>
      !ENVELOPE_KEY.test(path) && (RECORDS_IN_PROSE.test(wordsOf(value)) || /(?:^|[ /])\.env(?![\w.])/.test(value)),
  );
}

export function isPublicMaterial(words: string): boolean {
  return PUBLIC_MATERIAL.test(words);
}
