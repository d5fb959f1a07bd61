import { defineEngine, type Item, type ScanContext } from 'sallyport/plugin';
import { isSurelyWhole, mailsAround, parsePageLinks, parseRtfLinks, parseSender, type Sender } from '#formats';
import { deceptiveHostOf } from './deceptive-links.js';
import { recipientOfMailed, recipientOfUploaded } from './password-forms.js';

const PHISHING = { category: 'malware', severity: 'medium', basis: 'heuristic' } as const;
/** Tokenising costs far more than searching. A field's type may be spelled in character references. */
const PASSWORD_CUE = /pass|pwd|text-security|=\s{0,64}["']?[a-z]{0,3}&#/i;
const UNSUBSCRIBE =
  /unsubscribe|opt[ -]?out|abmelden|abbestellen|d[ée]sinscri|d[ée]sabonn|darse de baja|afmelden|配信停止|退订/i;

function checkForms(page: Item, cameByMail: boolean, context: ScanContext): void {
  const recipient = (cameByMail ? recipientOfMailed : recipientOfUploaded)(page, context.request);
  if (recipient === undefined) return;
  const description = 'The page asks for a password, and sends it to an outside host.';
  context.report({ ...PHISHING, rule: 'password-form', description, quote: recipient });
}

function checkLinks(body: Item, mails: readonly Item[], context: ScanContext): void {
  const links = body.type.id === 'rtf' ? body.parse(parseRtfLinks) : body.parse(parsePageLinks).links;
  // A signed or TNEF message has its headers in the mail around it.
  const senders = mails.map((mail) => mail.parse(parseSender));
  const sender: Sender = {
    domain: senders.find(({ domain }) => domain)?.domain,
    isBulk: senders.some(({ isBulk }) => isBulk) || UNSUBSCRIBE.test(body.text),
  };
  for (const link of links) {
    if (context.timeIsUp) return;
    const hosts = deceptiveHostOf(link, sender, context.request);
    if (!hosts) continue;
    const description = "A link's text shows one site, and the link leads to another.";
    context.report({ ...PHISHING, rule: 'deceptive-link', description, quote: `${hosts.shown} → ${hosts.real}` });
    return;
  }
}

export default defineEngine({
  contract: 1,
  name: 'phishing',
  version: '1.0.0',
  description: 'Finds pages that collect passwords, and links in mail that show another site than they lead to.',
  technique: 'static',

  accepts: ({ type, role, origin }, { scanType }) =>
    (type.id === 'html' || type.id === 'svg' || (type.id === 'rtf' && origin === 'body')) &&
    (role === 'member' || (role === 'submitted' && scanType === 'file')),

  scan(item, context): void {
    const mails = mailsAround(item);
    const isPage = item.type.id !== 'rtf';
    // Mail programs may show an attached page in line.
    const isShown = mails.length > 0 && item.parent?.type.family === 'mail';
    const mayHaveForm = isPage && /<input[\s/]/i.test(item.text) && PASSWORD_CUE.test(item.text);
    if (mayHaveForm) checkForms(item, mails.length > 0, context);
    if (isShown) checkLinks(item, mails, context);
    if (isPage && (isShown || mayHaveForm) && !isSurelyWhole(item.text) && !item.parse(parsePageLinks).isWhole)
      context.incomplete('its elements are nested too deeply to read');
  },
});
