import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAll } from '../../api/queries';
import type { Directory } from '../../api/types';
import { type Choice, type FieldSpec, NAME_FIELD } from '../../ui/forms/field-spec';
import { ResourceTable } from '../../ui/resource-table';
import { Time, Untrusted } from '../../ui/text';

/** Every directory, labelled with its whole path. */
export function useDirectoryChoices(): Choice[] {
  const directories = useAll<Directory>('/api/directories', 'directories');
  const byId = new Map(directories.map((directory) => [directory.id, directory]));
  const pathOf = ({ name, parentId }: Directory): string => {
    const parent = byId.get(parentId ?? '');
    return parent ? `${pathOf(parent)} / ${name}` : name;
  };
  return directories
    .map((directory) => ({ value: directory.id, label: pathOf(directory) }))
    .toSorted((a, b) => a.label.localeCompare(b.label));
}

export const labelOf = (choices: readonly Choice[], id: string | null): string | undefined =>
  choices.find(({ value }) => value === id)?.label;

export function Directories(): ReactNode {
  const choices = useDirectoryChoices();
  const fields: FieldSpec[] = [
    NAME_FIELD,
    { name: 'parentId', label: 'Inside', choices, placeholder: 'The top level', blank: null },
  ];
  return (
    <ResourceTable<Directory>
      title="Directories"
      path="/api/directories"
      plural="directories"
      noun="directory"
      write="entity:Write"
      createFields={fields}
      editFields={fields}
      empty={['No directories', 'Group devices by site, line or anything else.']}
      columns={[
        {
          title: 'Directory',
          sort: 'name',
          cell: ({ id, name }) => (
            <Link href={`/devices?directoryId=${id}`}>
              <Untrusted text={labelOf(choices, id) ?? name} />
            </Link>
          ),
        },
        { title: 'Devices', sort: '-entityCount', look: 'number', cell: ({ entityCount }) => entityCount },
        { title: 'Created', sort: '-createdAt', cell: ({ createdAt }) => <Time value={createdAt} /> },
      ]}
    />
  );
}
