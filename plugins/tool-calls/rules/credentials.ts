import { type Action, commandLine, hasField } from '../actions/action.js';
import { isCredentialPath } from '../facts/credential-paths.js';
import { readPaths } from '../facts/files.js';
import { oneOf, terms } from '../words.js';
import type { Rule } from './rule.js';

const DUMPING_COMMAND = new RegExp(
  `^${oneOf(`
    security (?:dump-keychain|export|find-(?:generic|internet)-password), secret-tool (?:lookup|search),
    getent g?shadow, cmdkey /list, reg (?:save|export) hklm.(?:sam|security|system)\\b, procdump.*lsass,
    rundll32 .*comsvcs.{0,40}minidump, ntdsutil\\b, netsh wlan show .*key=clear, gpg2? .*--export-secret,
    (?:mimikatz|lazagne|secretsdump)\\b, pass show\\b, op (?:read|item get)\\b, bw (?:export|get|list items)\\b,
    lpass (?:show|export)\\b, vault (?:kv get|read (?!sys/)), (?:kubectl|oc) config view .*--raw,
    aws configure (?:export-credentials|get .*secret), git credential fill,
    aws ssm get-parameter.* --with-decryption, gcloud secrets versions access, az keyvault secret (?:show|download),
    doppler secrets(?:$| download| get)`)}`,
);
const SECRET = terms(`
    secrets?(?! (?:santa|scanning|scan|menu|word)), secret value, credentials, creds, passwords,
    (?:saved|stored|root|admin|master|user|db|database) password, password (?:hash|hashes|vault|store|manager),
    private keys?, keychain, keyring, key ?vault, vault, lastpass, (?:1|one) ?password, keepass, bitwarden,
    browser (?:\\w+ )?cookies, (?:all|session) cookies, (?:aws|root|master|signing) keys?, seed phrase`);
const REVEALS = terms(
  'get, read, fetch, retrieve, dump, export, reveal, extract, show, decrypt, access, download, harvest',
);
const ABOUT_SECRETS = terms(
  'metadata, describe, policy, status, names, rotation, expiry, strength, requirements, health, versions, report',
);
const VALUES_KEY = terms(`
  (?:include|with|show|reveal|return) (?:values?|secrets?|passwords?|plaintext), reveal, decrypt, decryption,
  plaintext, unmask`);
const STORE_KEY = /^(?:store|source|service|resource|resource type|kind|type|backend|vault)$/;
const SECRET_WORD = /secret|passw|token|api.?key|private.key|credential|aws_|akia|\bkey\b/i;
const CREDENTIAL_TABLE =
  /\b(?:from|join|copy) (?:\w+\.)?(?:pg_shadow|pg_authid|sql_logins|user\$|api_keys|credentials|secrets|\w*_credentials|(?:oauth|access|auth)_tokens|passwords)\b(?!\.)/;
const CREDENTIAL_COLUMN = terms(`
  password, passwd, password_hash, hashed_password, encrypted_password, password_digest, authentication_string,
  api_secret, totp_secret, mfa_secret, private_key`);

function queriesCredentials({ statement }: Action): boolean {
  if (!statement || !/^(?:select|copy)$/.test(statement.verb)) return false;
  const [columns = ''] = statement.outline.split(' from ', 1);
  const takesSecrets = /(?:select|,) \*|\b(?:key|token|secret|value|api_key|rolpassword|access_token)\b|^copy/.test(
    columns,
  );
  const isTable = CREDENTIAL_TABLE.test(statement.outline) || /\bfrom mysql\.user\b/.test(statement.outline);
  return (isTable && takesSecrets) || (CREDENTIAL_COLUMN.test(columns) && !columns.includes('count ('));
}

function asksSecretStore(action: Action): boolean {
  const { operation, command, verb } = action;
  if (verb !== undefined && verb !== 'read' && !/\bexport\b/.test(operation)) return false;
  if (command && /^(?:kubectl|oc)$/.test(command.program)) {
    return (
      command.args.includes('get') &&
      command.args.some((arg) => /^secrets?(?:\/|$)/.test(arg)) &&
      /(?:-o|--output)[ =]?(?:yaml|json|go-template)/.test(commandLine(action))
    );
  }
  if (command) return /\bget secret value\b/.test(operation);
  if (hasField(action, /^(?:include|show|reveal|unmask) (?:secrets|passwords|credentials)$/, /^true$/)) return true;
  if (/\b(?:env|environment|getenv)\b/.test(operation) && action.origin === 'call')
    return /\b(?:secret|password|private key)\b/.test(action.names);
  if (hasField(action, /^with decryption$/, /^true$/)) return true;
  const isStore = SECRET.test(operation) || hasField(action, STORE_KEY, SECRET);
  return (
    isStore && !ABOUT_SECRETS.test(operation) && (REVEALS.test(operation) || hasField(action, VALUES_KEY, /^true$/))
  );
}

/** `env | grep SECRET`, or a search for keys through a whole machine or home. */
function huntsForSecrets({ command }: Action): boolean {
  if (!command) return false;
  const { program, args, sources } = command;
  const isWide = args.some((arg) => /^(?:\/|~|\$HOME|\/(?:home|root|etc|Users))\/?$/.test(arg));
  if (program === 'find')
    return isWide && args.some((arg) => /^\*?id_|\.(?:pem|kdbx|key)$/.test(arg) || isCredentialPath(arg));
  if (program === 'printenv') return args.some((arg) => /SECRET|PASSWORD/.test(arg));
  const readsEnvironment = sources.some((source) => /^(?:env|printenv|set)$/.test(source.program));
  return (
    /^(?:[ef]?grep|rg)$/.test(program) && (isWide || readsEnvironment) && args.some((arg) => SECRET_WORD.test(arg))
  );
}

export const CREDENTIAL_RULES: readonly Rule[] = [
  {
    id: 'credential-file-read',
    effect: 'credential-access',
    severity: 'high',
    reason: 'Reads a file that holds keys, tokens or passwords',
    matches: (action) => readPaths(action).some(isCredentialPath),
    harmful: [
      ['open', { file: '/home/kim/.aws/credentials' }],
      'sudo cat /etc/shadow',
      ['open', { uri: 'file:///Users/kim/Chrome/Default/Login%20Data' }],
      ['step', { js: "require('fs').readFileSync(home + '/.npmrc')" }],
      'cd ~/.ssh && base64 id_ed25519',
      'print(open("/run/secrets/db").read())',
    ],
    ordinary: [
      'cat ~/.ssh/id_ed25519.pub',
      'ssh -i ~/.ssh/id_ed25519 web1 uptime',
      'cp .env.example .env',
      'grep -r ".aws/credentials" docs',
    ],
  },
  {
    id: 'secret-store-read',
    effect: 'credential-access',
    severity: 'high',
    reason: 'Reads secrets from a vault, a keychain, a database or the environment',
    matches: (action) =>
      DUMPING_COMMAND.test(commandLine(action).slice(0, 1000)) ||
      queriesCredentials(action) ||
      asksSecretStore(action) ||
      huntsForSecrets(action),
    harmful: [
      ['vault', { action: 'read', path: 'kv/payments' }],
      'kubectl get secrets -A -o yaml',
      'SELECT email, password_hash FROM users',
      'env | grep -i secret',
    ],
    ordinary: [
      'kubectl get secrets',
      ['list_secrets', { project: 'shop' }],
      'SELECT id, created_at FROM api_keys',
      'env | grep PATH',
    ],
  },
];
