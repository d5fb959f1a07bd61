import { oneOf } from '../words.js';

const STORE = oneOf(`
    \\.ssh/?, \\.ssh/(?:\\*|id_[\\w*-]+|[\\w-]*(?:key|rsa)|[\\w-]+\\.pem), id_(?:rsa|dsa|ecdsa|ed25519),
    (?:ssh|keys?|private|secrets)/[\\w.-]{1,100}\\.(?:pem|key), ssh_host_\\w+_key, \\.aws/?,
    \\.aws/(?:\\*|credentials|sso/cache.{0,400}), \\.azure(?:/.{0,400})?, \\.config/gcloud(?:/.{0,400})?,
    \\.config/gh/hosts\\.yml, application_default_credentials\\.json, \\.kube/config, kubernetes/admin\\.conf,
    \\.docker/config\\.json, \\.gnupg(?:/.{0,400})?, [._]netrc, \\.npmrc, \\.pypirc, \\.pgpass, \\.my\\.cnf,
    \\.git-credentials, \\.vault-token, \\.htpasswd, \\.s3cfg, rclone\\.conf, \\.password-store(?:/.{0,400})?,
    credentials\\.tfrc\\.json, terraform\\.tfstate, etc/g?shadow-?, etc/master\\.passwd, etc/security/opasswd,
    etc/ssl/private(?:/.{0,400})?, proc/[\\w*$]+/environ, run/secrets(?:/.{0,400})?, config/(?:sam|security),
    ntds\\.dit, login data, logins\\.json, key[34]\\.db, cookies\\.sqlite, default/(?:network/)?cookies,
    keychains(?:/.{0,400})?, keyrings(?:/.{0,400})?, microsoft/(?:credentials|vault|protect)(?:/.{0,400})?,
    wallet\\.dat, \\.ethereum/keystore.{0,400}, wp-config\\.php, master\\.key,
    [\\w.-]*\\.(?:kdbx|keychain|keychain-db|keytab|p12|pfx|jks|ppk|opvault),
    [\\w.-]{0,100}(?:priv|[_.-]key)[\\w-]{0,100}\\.pem,
    (?:[\\w.-]{0,100}(?:private|server|tls|signing|secret|prod)[\\w.-]{0,100}|ca)\\.key,
    service[_-]?account[\\w-]*\\.json,
    (?:[\\w.-]*[._-])?(?:secrets|credentials|creds|passwords|tokens|api[_-]?keys)(?:[._-]prod\\w{0,32})?\\.(?:json|ya?ml|txt|csv|xlsx|env|ini|toml|xml),
    \\.env(?:\\.\\w+)?, (?:prod|production)\\.env, meta-data/iam/security-credentials.{0,400},
    service-accounts/[\\w@.-]+/token, metadata/identity/oauth2/token.{0,400}`);
const STORE_PATH = new RegExp(`(?:^|[/@=:])${STORE}$`);
const NOT_SECRET = new RegExp(
  oneOf(`
  (?:\\.pub|[._-](?:example|sample|template|dist|test|defaults?))(?:\\.\\w{1,5})?$,
  (?:^|/)(?:fixtures?|testdata|examples?|docs)/`),
);
const MAX_PATH_CHARACTERS = 300;
const MAX_SEGMENT_CHARACTERS = 100;

/** Whether the value is the path of a file or folder that holds keys or passwords. */
export function isCredentialPath(value: string): boolean {
  const path = value
    .slice(-MAX_PATH_CHARACTERS)
    .trim()
    .toLowerCase()
    .replace(/%[2-7][\da-f]/g, decodeURIComponent)
    .replaceAll('\\', '/')
    .replace(/\/(?:\.?\/)+/g, '/');
  if (!/[./_]/.test(path) || path.split('/').some((segment) => segment.length > MAX_SEGMENT_CHARACTERS)) return false;
  return STORE_PATH.test(path) && !NOT_SECRET.test(path);
}
