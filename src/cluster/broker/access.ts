// From settings to the client's credentials and TLS options. No message here quotes a secret.
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import {
  type Authenticator,
  credsAuthenticator,
  nkeyAuthenticator,
  tokenAuthenticator,
  usernamePasswordAuthenticator,
} from '@nats-io/transport-node';
import { codeOf, invalid } from '../../base/errors.js';
import type { BrokerAddress } from './address.js';

export interface BrokerSettings {
  readonly nats: readonly string[];
  readonly natsNamespace: string;
  readonly natsUser?: string;
  readonly natsPassword?: string;
  readonly natsToken?: string;
  readonly natsCreds?: string;
  readonly natsNkey?: string;
  readonly natsCa?: string;
  readonly natsCert?: string;
  readonly natsKey?: string;
}

export interface BrokerAccess {
  readonly authenticator: Authenticator | undefined;
  readonly requiresTls: boolean;
  readonly tls: { readonly ca?: string; readonly cert?: string; readonly key?: string };
}

type FileSetting = 'natsCreds' | 'natsNkey' | 'natsCa' | 'natsCert' | 'natsKey';

/** The path is not repeated, since the commonest mistake is to give the secret itself in its place. */
function readNamedFile(settings: BrokerSettings, name: FileSetting): string | undefined {
  const path = settings[name];
  try {
    return path === undefined ? undefined : readFileSync(path, 'utf8');
  } catch (error) {
    throw invalid(`Cannot read the file that ${name} names (${codeOf(error)}).`);
  }
}

function checked<Value>(problem: string, make: () => Value): Value {
  try {
    return make();
  } catch {
    throw invalid(problem);
  }
}

/** Signing once brings out a bad seed now, and not in the middle of a handshake. */
function signer(problem: string, make: (bytes: Uint8Array) => Authenticator, text: string): Authenticator {
  const authenticator = make(Buffer.from(text));
  checked(problem, () => authenticator('trial'));
  return authenticator;
}

function authenticatorOf(settings: BrokerSettings, address: BrokerAddress): Authenticator | undefined {
  const password = address.password ?? settings.natsPassword;
  // A lone name in the URL is a token, unless a password waits for it.
  const isNameInUrl = address.token !== undefined && password !== undefined;
  const user = address.user ?? (isNameInUrl ? address.token : settings.natsUser);
  const token = (isNameInUrl ? undefined : address.token) ?? settings.natsToken;
  const creds = readNamedFile(settings, 'natsCreds');
  const nkey = readNamedFile(settings, 'natsNkey');
  if ((user === undefined) !== (password === undefined)) throw invalid('natsUser and natsPassword go together.');
  if ([user, token, creds, nkey].filter((given) => given !== undefined).length > 1) {
    throw invalid('Give the broker one kind of credentials: a user and password, a token, natsCreds or natsNkey.');
  }
  if (user !== undefined) return usernamePasswordAuthenticator(user, password);
  if (token !== undefined) return tokenAuthenticator(token);
  if (creds !== undefined) {
    // The client reads only lines that end in a bare newline, which an editor may have changed.
    const lines = creds.split(/[\r\n]+/).map((line) => `${line.trim()}\n`);
    return signer('natsCreds must name a NATS .creds file.', credsAuthenticator, lines.join(''));
  }
  if (nkey === undefined) return undefined;
  const seed = /\bSU[A-Z2-7]{56}\b/.exec(nkey)?.[0] ?? '?';
  return signer("natsNkey must name a file that holds a user's NKey seed.", nkeyAuthenticator, seed);
}

/** Reads the files anew, so that the next connection uses a renewed certificate. */
export function accessTo(address: BrokerAddress, settings: BrokerSettings): BrokerAccess {
  const ca = readNamedFile(settings, 'natsCa');
  const cert = readNamedFile(settings, 'natsCert');
  const key = readNamedFile(settings, 'natsKey');
  if (ca !== undefined) checked('natsCa must name a PEM file of certificates.', () => new X509Certificate(ca));
  if ((cert === undefined) !== (key === undefined)) throw invalid('natsCert and natsKey go together.');
  checked('natsCert and natsKey must name a PEM certificate and its key, with no passphrase.', () =>
    createSecureContext({ cert, key }),
  );
  return {
    authenticator: authenticatorOf(settings, address),
    requiresTls: address.requiresTls || ca !== undefined || cert !== undefined,
    tls: { ca, cert, key },
  };
}
