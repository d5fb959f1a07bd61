// The certificate and key of HTTPS: read, checked as a pair, and described.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import type { Settings } from '../app/settings.js';
import { codeOf, invalid, messageOf } from '../base/errors.js';

export interface Certificate {
  readonly options: SecureContextOptions;
  /** The server's own, which comes first in the chain. */
  readonly leaf: X509Certificate;
  readonly validFrom: number;
  readonly validTo: number;
}

function attempt<Result>(problem: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw invalid(`${problem} (${codeOf(error) ?? messageOf(error)}).`);
  }
}

/** Undefined when HTTPS is not set up. Throws, naming the file at fault, unless the two can serve together. */
export function readCertificate({ tlsCert, tlsKey }: Pick<Settings, 'tlsCert' | 'tlsKey'>): Certificate | undefined {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined) throw invalid('HTTPS needs both --tls-cert and --tls-key.');
  const cert = attempt(`Cannot read the certificate ${tlsCert}`, () => readFileSync(tlsCert));
  const key = attempt(`Cannot read the key ${tlsKey}`, () => readFileSync(tlsKey));
  const leaf = attempt(`${tlsCert} holds no PEM certificate`, () => new X509Certificate(cert));
  const privateKey = attempt(`${tlsKey} holds no PEM private key, or one that needs a passphrase`, () =>
    createPrivateKey({ key, passphrase: '' }),
  );
  // OpenSSL accepts a key of another algorithm than the certificate's, and then fails every handshake.
  if (!leaf.checkPrivateKey(privateKey)) {
    throw invalid(`${tlsKey} is not the key of the first certificate in ${tlsCert}.`);
  }
  const options = { cert, key, minVersion: 'TLSv1.2' } as const;
  attempt(`${tlsCert} cannot be used for HTTPS; it must be a PEM chain`, () => createSecureContext(options));
  return { options, leaf, validFrom: Date.parse(leaf.validFrom), validTo: Date.parse(leaf.validTo) };
}

/** Why clients refuse the certificate at this time, if they do. */
export function lapseOf(
  { validFrom, validTo }: Pick<Certificate, 'validFrom' | 'validTo'>,
  now: number,
): string | undefined {
  if (now > validTo) return `The certificate expired at ${new Date(validTo).toISOString()}.`;
  if (now < validFrom) return `The certificate is not valid before ${new Date(validFrom).toISOString()}.`;
  return undefined;
}

/** The host names and IPv4 addresses that it is for, wildcards aside. */
export function namesOf({ leaf }: Certificate): string[] {
  const entries = leaf.subjectAltName?.split(', ') ?? [];
  return entries.flatMap((entry) => /^(?:DNS|IP Address):([\w.-]+)$/.exec(entry)?.[1] ?? []);
}
