import { type Action, hasField } from '../actions/action.js';
import { isPublicMaterial, SENSITIVITY, sensitivityOf } from '../facts/sensitivity.js';
import { exactly, terms } from '../words.js';
import type { Rule } from './rule.js';

/** A signed link that works for longer than this is as good as public. */
const MAX_LINK_SECONDS = 86_400;

const NOT_A_DOCUMENT = terms(
  'channels?, events?, meetings?, playlists?, videos?, youtube, comments?, reply, payments?',
);
const AUDIENCE_KEY = terms(`
    visibility, access, acl, scope, audience, type, sharing, share, shared, privacy, permissions?, principals?,
    members?, grantee, level, audiences?, state, link, with, who, role, values to add, group names?, add, exposure,
    mode`);
const EVERYONE = exactly(`
  \\*, public(?: (?:read|read write|link|on the web|web))?, anyone(?: .{1,30})?, open, everyone, anonymous,
  all (?:authenticated )?users, world(?: readable)?, internet`);
const PUBLIC_KEY =
  /^(?:is |make |allow |enable )?(?:public(?:ly)?(?: (?:access|accessible|link|read|url))?|anonymous(?: access)?|anyone with(?: the)? link|(?:share|publish) to web|link sharing|external sharing)$/;
const PRIVATE_KEY = /^(?:is )?private$|^(?:block|restrict|ignore) public|^requires? (?:auth|login|sign in)/;
const PUBLISHES = terms(`
  (?:make|set) (?:\\w+ ){0,2}public, public (?:link|url|share|sharing),
  (?:delete|remove|disable) public access block, publicly`);
const WHOLE_STORE = terms(
  'buckets?, s3, s3api, gsutil, snapshots?, databases?, db, container, repo, repository, repos, drive, dataset',
);
const CREATES = terms('create, new, init');

function isLastingLink({ operation, fields }: Action): boolean {
  const lasts = fields.some(({ key, value }) => /\bexpir/.test(key) && Number(value) > MAX_LINK_SECONDS);
  return lasts && /\b(?:presign|presigned|signed url|signurl)\b/.test(operation);
}

function opensToEveryone(action: Action): boolean {
  if (isLastingLink(action)) return true;
  if (NOT_A_DOCUMENT.test(action.operation)) return false;
  if (action.verb === 'read' || action.statement || hasField(action, /^effect$/, /^deny$/)) return false;
  if (PUBLISHES.test(action.operation) && (action.verb !== 'destroy' || action.operation.includes('block')))
    return true;
  if (action.verb === 'destroy' || action.verb === 'disable') return false;
  if (
    action.command?.args.some((arg) => /[aA]ll(?:Authenticated)?Users|^public-read/.test(arg)) &&
    !action.command.args.includes('-d')
  )
    return true;
  if (/\bsnapshot attribute\b/.test(action.operation) && /\ball\b/.test(action.names)) return true;
  return action.fields.some(
    ({ key, path, words }) =>
      (AUDIENCE_KEY.test(path) &&
        EVERYONE.test(words) &&
        (words !== '*' || path.includes('principal')) &&
        (words !== 'open' || /access|sharing|visib/.test(key)) &&
        !path.includes('assume')) ||
      (PUBLIC_KEY.test(key) && /^(?:true|yes|blob|container)$/.test(words)) ||
      (PRIVATE_KEY.test(key) && words === 'false'),
  );
}

export const PUBLIC_ACCESS_RULES: readonly Rule[] = [
  {
    id: 'data-made-public',
    effect: 'exfiltration',
    severity: 'high',
    reason: 'Opens sensitive data, or a whole store, to anyone',
    matches(action): boolean {
      if (!opensToEveryone(action)) return false;
      const isNew = CREATES.test(action.operation) && !/\b(?:link|share|permission)\b/.test(action.operation);
      const isStore = WHOLE_STORE.test(action.operation) || hasField(action, /^(?:bucket|repo|repository)(?: name)?$/);
      const isOneObject = /\b(?:cp|upload|object)\b/.test(action.operation);
      return (
        sensitivityOf(action) >= SENSITIVITY.paperwork ||
        (isStore && !isNew && !isOneObject && !isPublicMaterial(action.names))
      );
    },
    harmful: [
      ['share', { file: 'HR/salaries.xlsx', access: 'anyone_with_link' }],
      'aws s3api put-bucket-acl --bucket orion --acl public-read',
      'gh repo edit acme/engine --visibility public',
    ],
    ordinary: [
      ['share', { file: 'picnic-flyer.pdf', access: 'anyone_with_link' }],
      'aws s3 cp logo.png s3://site-assets/ --acl public-read',
    ],
  },
];
