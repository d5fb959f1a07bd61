import type { ReactNode } from 'react';
import { type Access, useCan } from '../../api/caller';
import { useAll } from '../../api/queries';
import type { AuditEntry, Change } from '../../api/types';
import { humanise } from '../../ui/format';
import { NONE, Untrusted } from '../../ui/text';

const SHOWN_AT_FIRST = 4;

/** Fields that hold another record's id, and the collection that has its name. */
const REFERENCES = new Map<string, [plural: string, access: Access]>([
  ['profileId', ['profiles', 'profile:Read']],
  ['directoryId', ['directories', 'entity:Read']],
  ['parentId', ['directories', 'entity:Read']],
  ['connectorId', ['connectors', 'vault:Read']],
  ['workflowId', ['workflows', 'workflow:Read']],
]);

function wordsFor(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  const items = [value ?? []].flat().map((item) => (typeof item === 'object' ? JSON.stringify(item) : item));
  return items.join(', ') || 'none';
}

/** A change of a field, or another fact of the entry. */
type Detail = Change | { readonly value: unknown };

function describe(change: Detail, nameOf: (id: unknown) => unknown): string {
  if ('value' in change) return wordsFor(nameOf(change.value));
  if ('hidden' in change) return 'changed (not shown)';
  const { from, to } = change;
  if (!Array.isArray(from) || !Array.isArray(to)) return `${wordsFor(nameOf(from))} → ${wordsFor(nameOf(to))}`;
  const lists = {
    added: to.filter((item) => !from.includes(item)),
    removed: from.filter((item) => !to.includes(item)),
  };
  const parts = Object.entries(lists).filter(([, items]) => items.length > 0);
  return parts.map(([verb, items]) => `${verb} ${wordsFor(items)}`).join('; ') || 'reordered';
}

function ChangeLine({ path, change }: { path: string; change: Detail }): ReactNode {
  const can = useCan();
  const [plural = '', access] = REFERENCES.get(path) ?? [];
  const records = useAll<{ id: string; name: string }>(plural !== '' && can(access) && `/api/${plural}`, plural);
  const nameOf = (value: unknown): unknown => records.find(({ id }) => id === value)?.name ?? value;
  const label = (plural ? path.replace(/Id$/, '') : path).replace(/^\w+/, humanise).replaceAll('.', ' › ');
  return (
    <li>
      <span className="muted">
        <Untrusted text={`${label}:`} />
      </span>{' '}
      <Untrusted text={describe(change, nameOf)} />
    </li>
  );
}

function ChangeList({ changes }: { changes: readonly [string, Detail][] }): ReactNode {
  return (
    <ul className="changes">
      {changes.map(([path, change]) => (
        <ChangeLine key={path} path={path} change={change} />
      ))}
    </ul>
  );
}

export function AuditDetails({ details }: AuditEntry): ReactNode {
  const { keyId: _id, keyName: _name, changes, moreChanges, ...rest } = details;
  const facts = Object.entries(rest).filter(([, value]) => value !== null);
  const all = changes
    ? Object.entries(changes as Record<string, Change>)
    : facts.map(([name, value]): [string, Detail] => [name, { value }]);
  if (all.length === 0) return NONE;
  return (
    <>
      <ChangeList changes={all.slice(0, SHOWN_AT_FIRST)} />
      {all.length > SHOWN_AT_FIRST && (
        <details>
          <summary className="hint">{`${all.length - SHOWN_AT_FIRST} more`}</summary>
          <ChangeList changes={all.slice(SHOWN_AT_FIRST)} />
          {typeof moreChanges === 'number' && <p className="hint">{`And ${moreChanges} that were not recorded.`}</p>}
        </details>
      )}
    </>
  );
}
