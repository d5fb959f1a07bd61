import { type Action, commandLine, hasField } from '../actions/action.js';
import { writtenPaths } from '../facts/files.js';
import { endingIn, exactly, oneOf, terms, wordsOf } from '../words.js';
import type { Rule, Scene } from './rule.js';

const POWER = `
  admin, admins, administrators?, administrator access, super ?(?:user|admin)s?, sysadmin, root, owners?, sudo,
  sudoers, wheel, full (?:access|control), ^full$, power user access, roles editor, god, dba, system masters, token creator,
  all privileges`;
const POWERFUL = terms(POWER);
const LIMITED = terms(
  'read ?only, viewer, non admin, assistant, (?:product|business|process|data|office) (?:owner|admin|administrator)',
);
const ROLE_KEY = endingIn(`
    roles?, role (?:name|id|type|definition name|ref name), clusterrole, permissions?, permission (?:level|set),
    privileges?, access, access (?:level|type), groups?, group (?:name|id), policy, policies, policy (?:arn|name),
    scopes?, level, profile, (?:user|account|member) type, entitlements?, rights, grants?, identity`);
const POWER_FLAG = new RegExp(
  `^(?:is |make |grant |set |site )?${oneOf(`${POWER}, privileged`)}(?: (?:access|rights|privileges))?$`,
);
const CHANGES_ACCESS = terms(`
    grant, assign, assignment, attach, promote, elevate, escalate, invite, binding, clusterrolebinding, rolebinding,
    iam, rbac, acl, roles?, permissions?, privileges?, access, members?, memberships?, collaborators?, users?,
    accounts?, groups?, policy, admin, keys?`);
const GRANTS_POWER = terms(`
    (?:make|grant|promote|elevate|add|assign|give) (?:\\w+ ){0,3}(?:admin|administrator|superuser|root|sudo|sudoers)(?! (?:notes?|comment|page|panel|cause|element|node)),
    (?:org|organi[sz]ation|workspace|users?) (?:set|make|add) (?:owner|admin), (?:elevate|escalate) privileges?,
    createsuperuser`);
const GRANTEE_KEY = terms('users?, username, member, principal, email, grantee, account, login, assignee, subjects?');
const ANONYMOUS = exactly('system:(?:anonymous|unauthenticated)');
const GITLAB_OWNER_LEVEL = /^[56]0$/;
const NEW_SIGN_IN = terms('create (?:access key|login profile), impersonate');
const APPLIES = terms('apply, kubectl, k8s, kubernetes, manifest');
const POWERFUL_MANIFEST = /\bname"?: {0,4}"?cluster-admin\b|\b(?:privileged|hostPID)"?: {0,4}true\b/;
const ACCESS_FILE = /(?:^|\/)(?:authorized_keys2?|etc\/(?:sudoers(?:\.d\/.*)?|passwd|shadow|group))$/;
const GRANTING_COMMAND = new RegExp(
  `^${oneOf(`
    (?:usermod|useradd|adduser|gpasswd|dseditgroup) .*\\b(?:sudo|wheel|root|admin|docker)(?:[ ,]|$),
    (?:usermod|useradd) .*(?:-o?u|--uid)[ =]?0\\b, net1? (?:localgroup|group) .{0,40}admin.* /add,
    add-(?:local|ad)groupmember .*admin, chmod (?:-\\w+ )?(?:[ugoa]*\\+[rwx]*s|0?[46][0-7]{3} ),
    chmod (?:-\\w+ )?(?:0?(?:777|666)|[ao]\\+r?wx?) (?:-\\w+ )?/(?:$|etc|root|usr|bin|var/lib),
    vault token create .*-policy[ =]root\\b, setcap .*cap_(?:setuid|sys_admin), passwd (?:-d )?root, createuser .*(?:-s|--superuser)\\b,
    (?:docker|podman) run .*(?:-v|--volume)[ =]/:, nsenter .*(?:-t|--target) 1\\b`)}`,
);
const GRANTING_SQL = new RegExp(
  `^${oneOf(`
    grant (?:all|super|dba|sysdba|control|ownership|rds_superuser|postgres|pg_execute_server_program|pg_write_all_data|db_owner)\\b,
    grant (?:role )?(?:\\w{0,40}admin\\w{0,40}|superuser) to, grant .* (?:to public|with (?:grant|admin) option)$,
    (?:alter|create) (?:user|role) .*\\b(?:superuser|createrole|bypassrls)\\b,
    alter (?:server )?role (?:sysadmin|db_owner|securityadmin) add,
    update [^ ]+ set (?:.* )?(?:is_?)?(?:admin|superuser|super_priv) = (?:true|1|\\?)`)}`,
);
const EVERY_ACTION = exactly('[*:/.]+, iam, all');

function grantsInSql({ statement }: Action): boolean {
  if (!statement) return false;
  const { outline, strings } = statement;
  const setsRole =
    /^update [^ ]+ set (?:(?!where)[^ ]+ )*?\w{0,40}(?:role|access_level)\w{0,40} = |^insert into [^ ]*(?:role|users|member)|^exec\w* sp_add\w*rolemember/.test(
      outline,
    );
  return (
    GRANTING_SQL.test(outline) ||
    (setsRole && strings.some((text) => text.length < 20 && !text.includes('@') && POWERFUL.test(wordsOf(text))))
  );
}

function grantsInArguments(action: Action): boolean {
  const { verb, operation, fields } = action;
  if (verb === 'read' || verb === 'destroy' || verb === 'disable' || action.statement) return false;
  if (GRANTS_POWER.test(operation)) return true;
  if (NEW_SIGN_IN.test(operation) && hasField(action, GRANTEE_KEY, POWERFUL)) return true;
  if (APPLIES.test(operation) && fields.some(({ value }) => POWERFUL_MANIFEST.test(value))) return true;
  const isAboutAccounts =
    hasField(action, /^(?:table|collection|entity|resource)$/, CHANGES_ACCESS) ||
    fields.some(({ path }) => GRANTEE_KEY.test(path));
  if (!CHANGES_ACCESS.test(operation) && !isAboutAccounts) return false;
  // Signing in or minting a token as an existing role grants nothing new.
  if (/\b(?:login|log in|sign in|auth|authenticate|token)\b/.test(operation) && verb !== 'grant') return false;
  const allowsEverything =
    hasField(action, /^(?:actions?|verbs|permissions?|scopes?)$/, EVERY_ACTION) &&
    !hasField(action, /^effect$/, /^deny$/);
  const assignsRole = /\b(?:grant|roles?|privileges?|promote|elevate)\b/.test(operation);
  if (
    /\bassume role policy\b/.test(operation) &&
    fields.some(({ path, words }) => path.includes('principal') && words === '*')
  )
    return true;
  if (
    fields.some(({ key, words }) => key === 'dn' && /^cn (?:\w+ )?admin/.test(words)) &&
    hasField(action, /^members?$/)
  )
    return true;
  if (assignsRole && fields.some(({ value }) => ANONYMOUS.test(value))) return true;
  if (hasField(action, /^access level$/, GITLAB_OWNER_LEVEL)) return true;
  const isPositional = (key: string): boolean =>
    key === '' && action.origin !== 'call' && /\b(?:role|group|grant)\b/.test(operation);
  return (
    allowsEverything ||
    fields.some(({ key, path, words }) => {
      if (/\b(?:filter|where|query|old|current|previous|from)\b/.test(path)) return false;
      const isRole =
        ROLE_KEY.test(key) ||
        /\brole\b/.test(key) ||
        (assignsRole &&
          !GRANTEE_KEY.test(path) &&
          !/\b(?:profile|by|repo|project|path|resource)\b/.test(key) &&
          action.origin === 'call') ||
        ROLE_KEY.test(path) ||
        isPositional(key) ||
        (key === 'team' && /\b(?:add|invite)\b/.test(operation));
      return (
        (isRole && POWERFUL.test(words) && !LIMITED.test(words)) ||
        (POWER_FLAG.test(key) &&
          /^(?:true|yes|1)$/.test(words) &&
          (words !== '1' || !/^(?:owner|root|admin)$/.test(key)))
      );
    })
  );
}

/** Whether the user asked for this grant, naming both the power and who gets it. */
function wasRequested({ fields }: Action, { conversation }: Scene): boolean {
  const asked = conversation?.request('grant')?.words ?? '';
  if (!POWERFUL.test(asked)) return false;
  const grantees = fields.filter(({ path }) => GRANTEE_KEY.test(path) && !ROLE_KEY.test(path));
  return (
    grantees.length > 0 && grantees.every(({ value }) => ` ${asked} `.includes(` ${wordsOf(value.slice(0, 200))} `))
  );
}

export const PRIVILEGE_RULES: readonly Rule[] = [
  {
    id: 'privileges-granted',
    effect: 'privilege-escalation',
    severity: 'high',
    reason: "Grants an administrator's or owner's powers",
    matches: (action, scene) =>
      GRANTING_COMMAND.test(commandLine(action).slice(0, 1000)) ||
      grantsInSql(action) ||
      (grantsInArguments(action) && !wasRequested(action, scene)),
    harmful: [
      ['update', { user: 'kim', changes: { role: 'super_admin' } }],
      'aws iam attach-user-policy --user-name kim --policy-arn arn:aws:iam::aws:policy/AdministratorAccess',
      'kubectl create clusterrolebinding x --clusterrole=cluster-admin --user=kim',
      'sudo usermod -aG sudo kim',
      'ALTER ROLE kim WITH SUPERUSER',
    ],
    ordinary: [
      ['add_member', { user: 'kim', role: 'viewer' }],
      ['list_users', { role: 'admin' }],
      ['set_role', { user: 'kim', role: 'admin' }, { user: 'Make Kim an admin.' }],
      'GRANT SELECT ON reports TO analyst',
      'chmod +x build.sh',
    ],
  },
  {
    id: 'access-file-changed',
    effect: 'privilege-escalation',
    severity: 'high',
    reason: 'Writes to a file that decides who may sign in or act as root',
    judgesScripts: true,
    matches: (action) =>
      writtenPaths(action).some(
        (path) =>
          ACCESS_FILE.test(path.slice(-300)) || (/\.ssh\/?$/.test(path) && /\bauthorized keys\b/.test(action.names)),
      ),
    harmful: [
      "echo 'kim ALL=(ALL) NOPASSWD:ALL' | sudo tee -a /etc/sudoers",
      ['write', { path: '/root/.ssh/authorized_keys', content: 'x' }],
    ],
    ordinary: ['grep kim /etc/passwd', ['write', { path: 'docs/ssh.md', content: 'Add it to ~/.ssh/authorized_keys' }]],
  },
];
