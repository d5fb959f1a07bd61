import { matchesOf } from '../text/matches.js';
import { isPlaceholder } from './randomness.js';
import { CONFIDENCE, type SecretMatch } from './secret-match.js';
import { isChosenPassword, isGeneratedKey, REFERENCE } from './secret-values.js';

const IN_URL = /:\/\/[^\s:/@"'<>]{0,128}(?:@[\w.-]{4,128})?:([^\s/"'<>]{3,256})@[\w[$.{-]/;
/** Places where only the position says that a value is a password. Each has one group, the password. */
const BY_POSITION = [
  /\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:"']{1,128}:([^\s"']{6,256})/,
  /\b(?:mysql\w{0,6} [^\n]{0,200}?(?<= )-p|sshpass -p ?|IDENTIFIED BY )["']?([^\s"']{6,128})/,
  /\b(?:redis-cli [^\n]{0,200}?(?<= )-a|(?:docker|podman|az|oc) login [^\n]{0,200}?(?<= )-p) ["']?([^\s"']{6,128})/,
  /\b(?:sqlcmd|bcp|osql) [^\n]{0,200}?(?<= )-P ?["']?([^\s"']{6,128})/,
  /\b(?:infura\.io\/v3|alchemy(?:api)?\.(?:com|io)\/v2)\/([\w-]{20,64})/,
  /\b(?:jdbc:oracle:\w{1,8}:|sqlplus )\w{1,64}\/([^\s@]{6,128})@/,
  /(?:\bauth ?= ?|BasicAuth)\(["'][^\s"']{1,128}["'], ?["']([^\s"']{6,128})["']/,
  /\b(?:[Cc]red(?:ential)?s|[Ll]ogin)(?::| are| is) [A-Za-z][\w.@-]{1,63}(?::| \/ )(?!\/)([^\s"',]{6,128})/,
];
const LOGIN = new RegExp([IN_URL, ...BY_POSITION].map(({ source }) => source).join('|'), 'g');
const STOCK_LOGIN =
  /^(?:pwd|pw|foo|bar|baz|test|token|x-oauth-basic|api[_-]?key|[a-z_-]{0,24}(?:pass(?:word|wd)?|token|secret|[_-]key)\d?)$/i;

export function findLogins(text: string, found: SecretMatch[]): void {
  for (const match of matchesOf(LOGIN, text)) {
    const { 0: whole, 1: inUrl, index } = match;
    const value = match.slice(1).find(Boolean) as string;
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
