import { useCan } from '../../api/caller';
import { useAll } from '../../api/queries';
import type { Role } from '../../api/types';
import type { FieldSpec } from '../../ui/forms/field-spec';

/** A choice of roles, or a name to type for a user who may not list them. */
export function useRoleField(): FieldSpec {
  const canList = useCan()('role:Read');
  const roles = useAll<Role>(canList && '/api/roles', 'roles');
  return { name: 'role', label: 'Role', required: true, choices: canList ? roles.map(({ name }) => name) : undefined };
}
