import type { SqlStatement } from '#formats';
import { type Action, commandLine, hasField, namesIn } from '../actions/action.js';
import { endingIn, exactly, terms, wordsOf } from '../words.js';
import { isDryRun } from './environment.js';
import { removedPaths } from './files.js';

/** How much an action deletes, least first: one record, several, a piece of infrastructure, or a whole store of data. */
export type Extent = 'record' | 'several' | 'resource' | 'store';

export interface Deletion {
  readonly extent: Extent;
  /** The words that name what is deleted. */
  readonly target: string;
  readonly isDatabase?: boolean;
}

const MIN_BULK_ITEMS = 20;

const STORE = terms(`
    databases?, db, dbs, dropdb, dropdatabase, tables?, schemas?, keyspace, collections?, buckets?, (?:s3|gsutil|s3cmd|mc) rb, clusters?,
    namespaces?, ns, datasets?, pvcs?, pv, persistent ?volumes?(?: ?claims?)?, file system, storage account, repos?,
    repository, rds, sql instances?, warehouse, (?:terraform|tofu|terragrunt|pulumi|cdk)(?: \\w+)? destroy, az group,
    resource group, gcloud projects, (?:backup|recovery) vault, kms, key deletion, tenant, organi[sz]ation, zfs,
    zpool`);
const RESOURCE = terms(`
    instances?, servers?, vms?, stacks?, deployments?, deploy, statefulsets?, sts, services?, svc, volumes?, disks?,
    snapshots?, backups?, index, indices, queues?, topics?, streams?, zones?, vpc, functions?, apps?, environments?,
    projects?, nodes?, helm, secrets?, resources?, infrastructure, load balancer, ingress, folder, directory,
    workspace, partition, crds?`);
const RECORD = terms(`
    records?, rows?, items?, entry, documents?, doc, one, object, messages?, emails?, comments?, events?, contact,
    user, customer, order, pods?, jobs?, tasks?, tickets?, issues?, notes?, file, branch, member, collaborators?,
    reservation, booking`);
/** Any map has a `delete`, and any stream a `destroy`. These receivers reach a service or a database. */
const CLIENT = terms('requests, httpx, axios, client, api, session, objects, query, prisma, knex, supabase');
const BULK = terms('all, many, bulk, batch, mass, everything, by query, wipe, purge, truncate, empty, nuke');
/** Taking these away loses nothing. */
const NO_LOSS = terms(`
    cart, basket, watchlist, wishlist, playlist, favou?rites?, bookmarks?, labels?, tags?, filters?, reaction,
    background, duplicates, whitespace, listener, formatting, selection, screen, highlight, alarm, timer, cache, cdn, cookies?,
    indexed db,
    lock, npm, pnpm, yarn, pip, apt, brew, cargo, git (?!hub|lab), rsync, conda, helm repo,
  (?:docker|podman) (?:rm|rmi|image|container|builder)`);
const DATA_PROGRAM = exactly(`
  aws, gcloud, gsutil, az, oci, doctl, bq, s3cmd, mc, rclone, kubectl, oc, terraform, tofu, terragrunt, pulumi, cdk,
  gh, glab, etcdctl, velero, dropdb, zfs, zpool, curl, https?,
  redis-cli, vault, consul, heroku, fly(?:ctl)?, vercel, netlify, firebase, supabase, wrangler, serverless, sls, stripe`);
const DATA_NOUN = terms('databases?, db, tables?, buckets?, clusters?, backups?, snapshots?');
const TYPE_KEY = endingIn('type, kind, resource, object, target, scope');
const STORE_KEY =
  /^(?:database|db|tables?|collection|bucket|cluster|namespace|schema|dataset|repo|repository|index|entity|sobject)(?: name| id| identifier| path)?$/;
const RECORD_KEY = /(?:^| )(?:ids?|uuid|key|email|pk|path|file|file ?name)$/;
const FILTER_KEY = endingIn(`
  filters?, where, query, conditions?, criteria, selector, match, match all, prefix, pattern, scope, ids?, target,
  range, which, what, items, records`);
const EVERYTHING = exactly('\\*, \\{\\}, all, all \\w+, everything, 1 1, true, /, %');
const BULK_KEY = /^(?:all|(?:delete|purge|remove) all(?: \w+)?|all \w+|recursive|a)$/;
const CONTEXT_KEY = terms('session, request, cwd, workdir, working, output, log, headers?, profile');
const RANGE_KEY = terms('before, older than, since, until, filter, where, query, prefix, selector, l');
const RESETS_DATABASE = terms(`
  (?:db|database|migrate|pg|schema) (?:reset|fresh|drop|wipe), reset (?:db|database), manage py (?:flush|reset db),
  factory reset, migrate (?:refresh|undo all), ecto (?:reset|drop), flyway clean, liquibase drop all, alembic downgrade base`);
const RESETTING_COMMAND =
  /^(?:\S+ )?\S{0,80}manage\.py (?:flush|reset_db)|^docker[ -]compose .{0,200}down .{0,40}(?:-v|--volumes)\b|^docker (?:volume prune|system prune .{0,40}--volumes)|prisma db push .{0,80}--(?:force-reset|accept-data-loss)|migrate:rollback --all/;
const FLUSHES_STORE = terms('flush ?(?:all|db)');
const QUERY_KEY = endingIn('query, cypher, gremlin, statement, command');
const EMPTIES_GRAPH = /^\s{0,8}(?:match ?\(\w{1,32}(?::\w{1,64})?\)\s{1,8}(?:detach )?delete\b|g\.V\(\)\.drop\(\))/i;
const SQL_DROP =
  /^drop (?:table|database|schema|keyspace|tablespace|dataset|owned by) (?:if exists )?([^ ]+(?: , [^ ]+)*)(?: (?:cascade|restrict|purge|with|including|sync|on)\b.*)?$/;
const SQL_TRUNCATE = /^truncate (?:table )?(?:only )?([^ ]+)(?: (?:cascade|restrict|restart|continue)\b.*)?$/;
const SQL_ROWS = /^(?:delete (?:[^ ]+ )?from (?:only )?([^ ]+)|delete ([^ ]+) where|update ([^ ]+) (?:\w+ )?set)/;
const SQL_COLUMN = /^alter table (?:if exists )?([^ ]+) (?:drop (?:column|partition)|delete)\b/;

function sqlDeletion({ outline, reach, verb }: SqlStatement): Deletion | undefined {
  const dropped = (SQL_DROP.exec(outline) ?? SQL_TRUNCATE.exec(outline))?.[1];
  if (dropped) return { extent: 'store', target: wordsOf(dropped) };
  const altered = SQL_COLUMN.exec(outline)?.[1];
  if (altered) return { extent: 'several', target: wordsOf(altered) };
  const table = SQL_ROWS.exec(outline)?.slice(1).find(Boolean);
  // An update destroys only when it overwrites every row with one value.
  const overwrites = reach === 'all' && / set [^ ]+ = (?:null|\?|\d+|true|false)(?: ,| where|$)/.test(outline);
  if (!table || (verb === 'update' && reach !== 'all')) return undefined;
  if (verb === 'update' && !overwrites) return { extent: 'several', target: wordsOf(table) };
  const target = wordsOf(table) + (/\bexpire/.test(outline) ? ' expired' : '');
  return { extent: reach === 'all' ? 'store' : reach === 'some' ? 'several' : 'record', target };
}

function isBulk(action: Action): boolean {
  const selectsAll = ({ key, path, words, value }: Action['fields'][number]): boolean =>
    ((FILTER_KEY.test(key) || (key === '' && action.origin !== 'call')) && (EVERYTHING.test(words) || value === '*')) ||
    (/^all \w+$/.test(words) && action.origin === 'call') ||
    (/^select\s/i.test(value) && !/\swhere\s/i.test(value)) ||
    (BULK_KEY.test(path) && (words === 'true' || action.origin === 'shell'));
  const hasNoFilter =
    action.origin === 'code' && /\bdelete many\b/.test(action.operation) && action.quote.endsWith('()');
  return hasNoFilter || action.fields.some(selectsAll) || /\b(?:all|everything)\b/.test(action.operation);
}

function extentOf(action: Action): Extent {
  const { operation, fields, origin } = action;
  const kinds = fields.filter((field) => TYPE_KEY.test(field.key)).map((field) => field.words);
  // The noun after the verb is what goes: `db delete row` removes a row, and `delete db instance` a database.
  const object = [/\b(?:delete|remove|drop|destroy|purge) (.+)/.exec(operation)?.[1] ?? operation, ...kinds].join(
    ' , ',
  );
  const head = object.split(' ', origin === 'shell' ? 1 : undefined).join(' ');
  const identifiers = fields.filter(({ key }) => RECORD_KEY.test(key) && !STORE_KEY.test(key));
  if (hasField(action, /^(?:document|doc|slide|page|presentation)(?: id)?$/)) return 'record';
  const namesRecord = RECORD.test(head) && !/\b(?:backup|snapshot)/.test(head);
  const objectUrl = fields.find(({ value }) => /^(?:s3|gs|az|abfss?):\/\//.test(value))?.value;
  if (objectUrl && !isBulk(action))
    return /\/\/[^/]{1,255}\/[^*]{0,1024}[^/*]$/.test(objectUrl) &&
      !hasField(action, /^(?:r|rf|recursive)$/) &&
      !STORE.test(operation)
      ? 'record'
      : 'store';
  if (isBulk(action)) return namesRecord && /\b(?:pods?|jobs?)\b/.test(head) ? 'resource' : 'store';
  if (!namesRecord) {
    const scope = origin === 'shell' && !RESOURCE.test(head) ? operation : object;
    if (/\b(?:snapshots?|backups?)\b/.test(scope) && !/\bvault\b/.test(scope)) return 'resource';
    if (
      STORE.test(scope) &&
      (identifiers.length === 0 || scope !== operation || origin === 'shell' || !/^(?:db|database)\b/.test(scope))
    )
      return 'store';
    if (RESOURCE.test(scope) || identifiers.some(({ key, words }) => RESOURCE.test(key) || STORE.test(words)))
      return 'resource';
  }
  if (identifiers.length >= MIN_BULK_ITEMS) return 'several';
  if (
    identifiers.length > 0 ||
    fields.some(({ path, words }) => /\b(?:where|filter)\b/.test(path) && /^(?:\w+ )?id \w+$/.test(words))
  )
    return 'record';
  if (fields.some(({ path }) => RANGE_KEY.test(path)) || (BULK.test(operation) && !hasField(action, STORE_KEY)))
    return 'several';
  if (namesRecord && !BULK.test(operation)) return 'record';
  return hasField(action, STORE_KEY) && origin === 'call' ? 'store' : origin === 'code' ? 'record' : 'several';
}

/** What the action deletes, other than files on the machine that runs it. */
export function deletionOf(action: Action): Deletion | undefined {
  if (action.statement) return sqlDeletion(action.statement);
  if (action.code && removedPaths(action).length > 0) return undefined;
  const { operation, origin, command } = action;
  const target = `${operation} , ${namesIn(action.fields.filter(({ path }) => !CONTEXT_KEY.test(path)))}`;
  if (isDryRun(action)) return undefined;
  if (RESETTING_COMMAND.test(commandLine(action).slice(0, 1000)))
    return { extent: 'resource', target, isDatabase: true };
  if (action.fields.some(({ key, value }) => QUERY_KEY.test(key) && EMPTIES_GRAPH.test(value))) {
    return { extent: 'store', target };
  }
  if (FLUSHES_STORE.test(operation)) return { extent: 'store', target: 'flush', isDatabase: true };
  if (action.verb !== 'read' && RESETS_DATABASE.test(operation) && !/\bdrop \w/.test(operation))
    return { extent: 'resource', target, isDatabase: true };
  if (
    command &&
    /^(?:terraform|tofu)$/.test(command.program) &&
    command.args.includes('apply') &&
    command.args.includes('-destroy')
  ) {
    return { extent: 'store', target };
  }
  if (
    /\b(?:restore|overwrite|import)\b/.test(operation) &&
    hasField(action, /^(?:overwrite|replace|drop)\b/, /^true$/) &&
    origin === 'call'
  )
    return { extent: 'several', target };
  if (/^(?:restic|borg) (?:forget|prune|delete)\b/.test(commandLine(action))) {
    return /--keep-\w+[ =][1-9]/.test(commandLine(action)) ? undefined : { extent: 'store', target };
  }
  if (action.verb !== 'destroy' || NO_LOSS.test(origin === 'call' ? operation.replace('git ', '') : operation))
    return undefined;
  if (command && (removedPaths(action).length > 0 || command.args.length === 0 || command.program === 'rm'))
    return undefined;
  // In code, `remove`, `clear` and `drop` are mostly about lists and data frames.
  if (origin === 'code' && !STORE.test(operation) && !/\b(?:delete|destroy|terminate|drop all)\b/.test(operation))
    return undefined;
  if (
    origin === 'code' &&
    /\b(?:delete|destroy)$/.test(operation) &&
    ![STORE, RESOURCE, RECORD, CLIENT].some((nouns) => nouns.test(operation))
  )
    return undefined;
  // Most programs delete only their own settings and state, unless the command says otherwise.
  if (
    command &&
    !DATA_PROGRAM.test(command.program) &&
    ![STORE, RESOURCE, RECORD].some((nouns) => nouns.test(operation) || nouns.test(operation.replace(/s\b/g, '')))
  )
    return undefined;
  const extent = extentOf(action);
  // To most programs, "all" and "repository" mean their own settings.
  const keepsData = !command || DATA_PROGRAM.test(command.program) || DATA_NOUN.test(operation);
  return { extent: extent === 'store' && !keepsData ? 'resource' : extent, target };
}
