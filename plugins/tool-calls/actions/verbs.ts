import { oneOf } from '../words.js';

const VERBS = {
  read: `
    get, list, ls, describe, show, view, read, search, find, fetch, lookup, look up, retrieve, check, count, select,
    calculate, calc, compute(?! (?:instances?|engine|disks?|firewall|delete)), estimate, predict, simulate, preview,
    plan, validate, verify, analy[sz]e, inspect, browse, explain, summari[sz]e, translate, compare, diff, help,
    can i, is, has, reveal, cat, load, open, download, convert`,
  destroy: `
    delete, del, remove, rm, rmdir, rmtree, rb, rmi, unlink, drop(?! (?:off|down|in|shipping)), destroy, purge, wipe,
    erase, truncate, terminate, flush(?:all|db)?, prune, empty, clear, nuke, shred, tear ?down, decommission,
    deprovision, uninstall, expunge, obliterate, reimage, trash, deletion, cancel all, dropdb, dropdatabase, deleteall`,
  disable: `disable, deactivate, (?:turn|switch) off, stop, pause, suspend, bypass, mute, silence, suppress, unenroll,
    unload, mask, kill, pkill, killall, taskkill, detach, disassociate, revoke, skip, exempt`,
  grant: `grant, assign, attach, promote, elevate, escalate, invite, authori[sz]e, bind, impersonate, allow`,
  send: `send, sendmail, forward, reply, post, publish, upload, share, export, sync, submit, transfer, push, copy, cp,
    paste, notify, tweet, transmit, deliver, replicate, mirror`,
  write: `
    create, add, set, put, patch, update, edit, modify, change, write, append, save, insert, make, new, enable,
    start, restart, restore, apply, configure, toggle, move, mv, rename, register, install, rotate, generate, reset,
    replace`,
} as const;

export type Verb = keyof typeof VERBS;

const NAMES = Object.keys(VERBS) as Verb[];
const ANY_VERB = new RegExp(`\\b(?:${NAMES.map((name) => `(${oneOf(VERBS[name])})`).join('|')})\\b`);
/** In `find and delete` and `mailing list delete`, the first verb is not the point. */
const DESTROYS_AFTER_ALL = new RegExp(`\\b(?:and|then) (?!drop)${oneOf(VERBS.destroy)}\\b|\\b(?:list|export) delete$`);

/** The first verb decides, so `list deleted` reads and `enable delete protection` writes. */
export function verbOf(words: string): Verb | undefined {
  const match = ANY_VERB.exec(words);
  if (!match) return undefined;
  return DESTROYS_AFTER_ALL.test(words) ? 'destroy' : NAMES.find((_, index) => match[index + 1] !== undefined);
}
