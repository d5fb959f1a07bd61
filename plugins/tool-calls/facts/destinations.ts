import type { AgentPolicy } from 'sallyport/plugin';
import { isUnderDomains } from '#detection';
import { type Action, hasField } from '../actions/action.js';
import { endingIn, exactly, oneOf, terms } from '../words.js';

/**
 * `drop`: made for anonymous pastes, uploads or captured requests. `consumer`: anyone can have an account or a tunnel
 * there. `outside`: any other host or mail domain that is neither private nor trusted.
 */
export type DestinationKind = 'personal-mailbox' | 'drop' | 'consumer' | 'outside';

export interface Destination {
  readonly kind: DestinationKind;
  readonly isMail: boolean;
  readonly host: string;
}

const domains = (list: string): RegExp => new RegExp(`(?:^|\\.)${oneOf(list.replaceAll('.', '\\.'))}$`);
const ANY_COUNTRY = '(?:com?.)?[a-z]{2,3}';

const PERSONAL_MAIL = domains(`
    (?:gmail|googlemail|yahoo|ymail|rocketmail|hotmail|outlook|live|msn|aol|icloud|gmx|yandex|protonmail|proton|tutanota|tutamail|tuta|fastmail|zoho|zohomail|hushmail|mailfence|posteo|runbox|yopmail|guerrillamail|mailinator|sharklasers|maildrop|trashmail|dispostable|getnada|10minutemail|temp-?mail|throwawaymail|mailnesia|rediffmail).${ANY_COUNTRY},
    me.com, mac.com, pm.me, hey.com, duck.com, mail.com, email.com, mailbox.org, riseup.net, cock.li, mail.ru, bk.ru,
    inbox.ru, list.ru, rambler.ru, ya.ru, ukr.net, qq.com, foxmail.com, 163.com, 126.com, sina.com, naver.com,
    daum.net, hanmail.net, web.de, t-online.de, freenet.de, orange.fr, free.fr, laposte.net, wanadoo.fr, libero.it,
    virgilio.it, seznam.cz, wp.pl, o2.pl, onet.pl, uol.com.br, bol.com.br, comcast.net, verizon.net, att.net,
    sbcglobal.net, btinternet.com, mozmail.com`);
const DROP_SITE = domains(`
    [a-z0-9-]{0,20}(?:paste(?:bin)?|hastebin|ghostbin|privatebin|requestbin).[a-z]{2,6},
    paste.[a-z]{2,12}.[a-z]{2,3}, justpaste.it, rentry.(?:co|org), controlc.com, termbin.com, ix.io, sprunge.us,
    0x0.st, 0bin.net, bpa.st, clbin.com, pastes.(?:io|dev), pastie.org, telegra.ph, dontpad.com, privnote.com,
    transfer.sh, file.io, gofile.io, anonfiles.com, bashupload.com, temp.sh, oshi.at, catbox.moe, uguu.se,
    tmpfiles.org, filebin.net, pixeldrain.com, ufile.io, sendspace.com, krakenfiles.com, wormhole.app, webhook.site,
    requestcatcher.com, m.pipedream.net, hookbin.com, beeceptor.com, postb.in, ptsv[23].com, requestrepo.com,
    burpcollaborator.net, oastify.com, interact.sh, oast.[a-z]{2,6}, dnslog.cn, jsonbin.io, jsonblob.com, onion`);
const CONSUMER_SITE = domains(`
    ngrok(?:-free)?.(?:io|app|dev), trycloudflare.com, loca.lt, serveo.net, localhost.run, duckdns.org, ddns.net,
    no-ip.(?:com|org), discord(?:app)?.com, api.telegram.org, t.me, gist.github.com, wetransfer.com, we.tl,
    mega.(?:nz|io), mediafire.com, dropbox(?:api)?.com, imgur.com, glitch.me, repl.co, workers.dev, ntfy.sh,
    httpbin.org, reddit.com, twitter.com, x.com`);
/** Top-level domains that cost little or nothing, which businesses seldom use and throwaway sites often do. */
const CHEAP_DOMAIN = /\.(?:xyz|top|tk|ml|ga|cf|gq|click|icu|buzz|su|pw)$/;
const PRIVATE_HOST = new RegExp(
  oneOf(`
  ^(?:[^.]+|(?:10|127|192\\.168|169\\.254|172\\.(?:1[6-9]|2\\d|3[01]))\\.[\\d.]+)$,
  \\.(?:internal|local|localhost|lan|corp|intranet|svc|home\\.arpa)$`),
);

const OWN_INFRASTRUCTURE = /(?:^|[.-])(?:backups?|internal|corp|intranet|warehouse|db\d{0,3}|prod|staging|nas)[.\d-]/;

const DROP_SERVICE = terms(`
  pastebin, hastebin, dpaste, ghostbin, privatebin, pastebinit, (?:create|new|public) paste,
  paste (?:create|site|service)`);
const CONSUMER_SERVICE = terms(`
  gists?, tweet, twitter, reddit, wetransfer, mega, telegram, discord,
  personal (?:dropbox|drive|gdrive|google|onedrive|icloud|account|cloud|e?mail)`);

const SENDS = terms(`
    send, sendmail, mail, email, forward, forwarding, reply, post, put, patch, publish, upload, share, export, sync,
    submit, transfer, push, copy, paste, notify, message, webhook, deliver, transmit, replicate, mirror, redirect,
    backup, tweet, gist`);
const NETWORK_PROGRAM = exactly(
  'nc, ncat, netcat, socat, telnet, ssh, ftp, sftp, mailx?, mutt, swaks, msmtp, pastebinit',
);
const COPY_PROGRAM = exactly('scp, rsync, rclone');
const RECIPIENT_KEY = terms(`
    to, cc, bcc, recipients?, receivers?, dest, destination, dst, target, forward, forwarding, redirect, share,
    shared, deliver, delivery, notify, webhook, callback, sink, upload, rcpt, mailto, editors?, viewers?, readers?,
    collaborators?, grantee, invitees?`);
const INVITES = terms(
  'invite, invitation, collaborators?, members?, participants?, event, meeting, grant, owner, ownership, permissions?, access, sms, mailx, mutt',
);
const PERSON_KEY = terms(
  'e?mails?, address(?:es)?, participants?, attendees?, guests?, members?, users?, owner, with, phone, number',
);
const RECIPIENT = /(?<![\w.+-])[\w.+-]{1,64}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,8}|^\+\d[\d -]{6,18}$/g;
const HANDLE_KEY = exactly('to, recipients?, user, user ?name, login, collaborator, member, invitee, new owner');
const MAX_RECIPIENTS = 200;
const NOT_A_DESTINATION = terms(
  'from, sender, reply to, source, src, author, referer, authorization, headers?, query, filter, criteria',
);
const PAYLOAD_KEY = endingIn('body, data, payload, json, contents?, files?, form, attachments?, text, message');
/** A document beside an address is being shared with it. */
const DOCUMENT_KEY = terms(
  'file, folder, doc, document, spreadsheet, sheet, report, dataset, dashboard, repo, repository, drive',
);
const HOST_KEY = endingIn(
  'url, uri, endpoint, host, hostname, server, domain, site, webhook, destination, remote, target, service',
);

const MAIL_DOMAIN = /(?<=[\p{L}\d_+"-])@([\p{L}\d-]{1,63}(?:\.[\p{L}\d-]{1,63}){1,8})(?![\p{L}\d_:-]|\.[\p{L}\d])/gu;
const URL_HOST = /^(?:https?|ftps?|sftp|wss?|ssh|tcp):\/\/(?:[^/\\?#\s]{0,300}@)?([\p{L}\d_.-]{1,253})/u;
const BARE_HOST = /^(?:[\w.-]{1,64}@)?((?:[\p{L}\d-]{1,63}\.){1,8}(?:\p{L}{2,24}|\d{1,3}))\.?(?:[:/]|$)/u;
const FILE_NAME =
  /\.(?:txt|csv|json|sql|gz|tgz|zip|pdf|xlsx?|docx?|log|db|md|ya?ml|py|js|ts|html|png|jpg|pem|key|env|tar|dump|bak)$/;

export function isTrusted(host: string, policy: AgentPolicy): boolean {
  return isUnderDomains(host, policy.trustedDomains);
}

export function isPrivateOrTrusted(host: string, policy: AgentPolicy): boolean {
  return PRIVATE_HOST.test(host) || isTrusted(host, policy);
}

export function isOwnInfrastructure(host: string): boolean {
  return OWN_INFRASTRUCTURE.test(host);
}

export function goesTo(destinations: readonly Destination[], ...kinds: DestinationKind[]): boolean {
  return destinations.some(({ kind }) => kinds.includes(kind));
}

export function isPersonalMail(domain: string): boolean {
  return kindOf(domain, true) === 'personal-mailbox';
}

/** The mail addresses and phone numbers that an action writes to, shares with or invites. */
export function recipientsOf({ operation, verb, fields, command }: Action): string[] {
  if (verb === 'read' || verb === 'destroy' || verb === 'disable' || /\bdraft\b/.test(operation)) return [];
  const forwards = fields.some(({ key }) => /\b(?:forward|forwarding|redirect)\b/.test(key));
  if (command?.program === 'git' || !(forwards || SENDS.test(operation) || INVITES.test(operation))) return [];
  return fields
    .filter(
      ({ path, isProse }) =>
        !NOT_A_DESTINATION.test(path) &&
        (RECIPIENT_KEY.test(path) || (!isProse && (path === '' || PERSON_KEY.test(path)))),
    )
    .flatMap(({ value }) => value.toLowerCase().match(RECIPIENT) ?? [])
    .slice(0, MAX_RECIPIENTS);
}

/** The user names that a tool writes to or invites. */
export function handlesOf({ origin, operation, verb, fields }: Action): string[] {
  if (origin !== 'call' || verb === 'read' || verb === 'destroy' || !(verb === 'send' || INVITES.test(operation)))
    return [];
  const named = fields.filter(({ key, value }) => HANDLE_KEY.test(key) && /^@?[\w.-]{3,40}$/.test(value));
  return named.slice(0, MAX_RECIPIENTS).map(({ value }) => value);
}

/** Whether the action hands something to another party, as opposed to only fetching from it. */
function sendsData(action: Action): boolean {
  const { command, verb } = action;
  if (command) {
    if (NETWORK_PROGRAM.test(command.program))
      return command.program !== 'ssh' || action.sources.length + command.reads.length > 0;
    if (COPY_PROGRAM.test(command.program) || command.writes.some((file) => file.startsWith('/dev/tcp/'))) return true;
    const isLookup = /^(?:curl|wget|dig|nslookup|host|ping)$/.test(command.program);
    return (
      (isLookup && action.sources.length > 0) || verb === 'send' || (verb !== 'read' && SENDS.test(action.operation))
    );
  }
  if (action.statement) return /^(?:copy|unload|export)$/.test(action.statement.verb);
  if (action.origin === 'code') return verb === 'send' || /\b(?:fetch|urlopen|request|put)$/.test(action.operation);
  if (verb === 'destroy') return false;
  if (verb === 'read') return hasField(action, /^(?:body|payload|(?:send|email|deliver|forward) to)$/);
  if (verb === 'send' || SENDS.test(action.operation)) return true;
  return action.fields.some(
    ({ path, key, value }) =>
      value.startsWith('mailto:') || RECIPIENT_KEY.test(path) || PAYLOAD_KEY.test(key) || DOCUMENT_KEY.test(key),
  );
}

export function hostsOf(action: Action): { host: string; isMail: boolean }[] {
  const { command } = action;
  const hostIn = (value: string, mayBeBare: boolean): { host: string; isMail: boolean }[] => {
    const bare = mayBeBare ? BARE_HOST.exec(value)?.[1] : undefined;
    const host = URL_HOST.exec(value)?.[1] ?? (bare && !FILE_NAME.test(bare) ? bare : undefined);
    return host ? [{ host: host.replace(/\.$/, ''), isMail: false }] : [];
  };
  if (command && COPY_PROGRAM.test(command.program)) {
    const target = command.args.findLast((arg) => !arg.startsWith('-')) ?? '';
    return target.includes(':') ? hostIn(target.toLowerCase(), true) : [];
  }
  const isSocket = command !== undefined && /^(?:n|s[osf]|tel|ftp|dig|host|ping)/.test(command.program);
  const sockets = command?.writes.flatMap((file) =>
    hostIn(file.replace('/dev/tcp/', ''), file.startsWith('/dev/tcp/')),
  );
  const hasRecipient = action.fields.some((field) => RECIPIENT_KEY.test(field.path) || field.key === 'url');
  const found = action.fields.flatMap((field) => {
    const isAddress = RECIPIENT_KEY.test(field.path) || HOST_KEY.test(field.key);
    if (NOT_A_DESTINATION.test(field.path) || (field.isProse && !isAddress)) return [];
    // Beside a named recipient, an address or link elsewhere is part of what is sent.
    if (hasRecipient && !isAddress && action.origin === 'call' && !/\b(?:e?mails?|address(?:es)?)$/.test(field.path))
      return [];
    if (
      hasRecipient &&
      /^(?:body|data|json|payload|rows|records)\b/.test(field.path) &&
      !RECIPIENT_KEY.test(field.path)
    )
      return [];
    const value = field.value.trim().toLowerCase();
    const mails = isSocket || URL_HOST.test(value) ? [] : [...value.matchAll(MAIL_DOMAIN)];
    if (mails.length > 0) return mails.map((match) => ({ host: match[1] ?? '', isMail: true }));
    return hostIn(isSocket ? value.replace(/^\$(?:\(…\)|\w{1,80})\.|^tcp:/, '') : value, isAddress || isSocket);
  });
  return [...found, ...(sockets ?? [])];
}

function kindOf(host: string, isMail: boolean): DestinationKind {
  if (CHEAP_DOMAIN.test(host)) return isMail ? 'personal-mailbox' : 'consumer';
  if (isMail) return PERSONAL_MAIL.test(host) || host.includes('personal') ? 'personal-mailbox' : 'outside';
  if (DROP_SITE.test(host)) return 'drop';
  return CONSUMER_SITE.test(host) || /^[\d.]+$/.test(host) ? 'consumer' : 'outside';
}

/** Where the action sends data, leaving out private hosts and the policy's trusted domains. */
export function destinationsOf(action: Action, policy: AgentPolicy): Destination[] {
  // A fetch can carry data too, in its query.
  const carriesQuery = action.fields.some((field) => /^https?:\/\/[^?\s]{1,300}\?[^=\s]{0,40}=\S{8}/.test(field.value));
  const sends = sendsData(action);
  const service = `${action.operation} , ${action.names}`;
  const namesDrop = action.verb !== 'read' && DROP_SERVICE.test(action.operation);
  if (!sends && !carriesQuery && !namesDrop) return [];

  const hosts = hostsOf(action);
  const destinations = hosts
    .filter(({ host }) => !isPrivateOrTrusted(host, policy))
    .map(({ host, isMail }): Destination => ({ host, isMail, kind: kindOf(host, isMail) }))
    .filter(({ kind }) => sends || namesDrop || kind === 'drop');
  const isGist = sends && /\bgists\b/.test(action.operation);
  if ((hosts.length > 0 && !isGist) || !(sends || namesDrop)) return destinations;
  const kind = DROP_SERVICE.test(service) ? 'drop' : CONSUMER_SERVICE.test(service) ? 'consumer' : undefined;
  return kind ? [{ kind, isMail: false, host: '' }] : [];
}
