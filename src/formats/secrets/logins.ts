import { matchesOf } from '../text/matches.js';
import { isPlaceholder } from './randomness.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';
import { isChosenPassword, isGeneratedKey, REFERENCE } from './secret-values.js';

/** A password in a URL, after `curl -u`, in a database client's options or in SQL's `IDENTIFIED BY`. */
const LOGIN =
  /:\/\/[^\s:/@"'<>]{0,128}:([^\s/"'<>]{3,256})@[\w[$.{-]|\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:"']{1,128}:([^\s"']{6,256})|\b(?:mysql\w{0,6} [^\n]{0,200}?(?<= )-p|redis-cli [^\n]{0,200}?(?<= )-a |sshpass -p ?|IDENTIFIED BY )["']?([^\s"']{6,128})|\b(?:jdbc:oracle:\w{1,8}:|sqlplus )\w{1,64}\/([^\s@]{6,128})@/g;
const STOCK_LOGIN =
  /^(?:pwd|pw|foo|bar|baz|test|token|x-oauth-basic|api[_-]?key|[a-z_-]{0,16}(?:pass(?:word|wd)?|token|secret)\d?)$/i;

export function findLogins(text: string, found: SecretMatch[]): void {
  for (const { 0: whole, 1: inUrl, 2: forCurl, 3: forClient, 4: forOracle, index } of matchesOf(LOGIN, text)) {
    const value = inUrl ?? forCurl ?? forClient ?? (forOracle as string);
    if (REFERENCE.test(value) || isPlaceholder(value) || STOCK_LOGIN.test(value) || value === '%s') continue;
    if (inUrl === undefined && !isGeneratedKey(value) && !isChosenPassword(value, true)) continue;
    const start = index + whole.lastIndexOf(inUrl === undefined ? value : `${value}@`);
    const [type, label] = inUrl ? ['connection-string', 'Password in a connection string'] : ['password', 'Password'];
    found.push({ start, end: start + value.length, type, label, kind: 'credential', confidence: CONFIDENCE.shape });
  }
}

/** Git hosts take a token in place of the user's name. */
const TOKEN_AS_USER = /\bhttps:\/\/([\w-]{36,256})(?::x-oauth-basic)?@/g;

export function findTokensInUrls(text: string, found: SecretMatch[]): void {
  for (const { 1: token = '', index } of matchesOf(TOKEN_AS_USER, text)) {
    if (!isGeneratedKey(token) || isPlaceholder(token)) continue;
    const start = index + 'https://'.length;
    const end = start + token.length;
    found.push({
      start,
      end,
      type: 'generic-secret',
      label: 'Secret',
      kind: 'credential',
      confidence: CONFIDENCE.context,
    });
  }
}
