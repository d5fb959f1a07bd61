import { useAll } from '../../api/queries';
import type { Service } from '../../api/types';
import type { FieldSpec } from '../../ui/forms/field-spec';
import { useRoleField } from '../settings/role-field';
import { useDirectoryChoices } from './directories';

/** All that describes a device but its name. */
export function useDeviceFields(): FieldSpec[] {
  const services = useAll<Service>('/api/services', 'services').map(({ name }) => name);
  return [
    { name: 'tags', label: 'Tags', kind: 'list', placeholder: 'line-1, camera' },
    { name: 'directoryId', label: 'Directory', choices: useDirectoryChoices(), blank: null },
    {
      name: 'service',
      label: 'Service',
      choices: services,
      blank: null,
      hint: 'Its rules check what the device publishes.',
    },
    useRoleField(),
    {
      name: 'offlineAfterSeconds',
      label: 'Offline after (seconds)',
      kind: 'number',
      blank: null,
      placeholder: "The server's setting",
    },
    { name: 'metadata', label: 'Metadata', kind: 'json', rows: 2, blank: {}, placeholder: '{ "serial": "A-1042" }' },
  ];
}
