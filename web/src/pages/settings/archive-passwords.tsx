import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCan } from '../../api/caller';
import { call } from '../../api/client';
import type { ProfileView } from '../../api/types';
import type { FieldSpec } from '../../ui/forms/field-spec';
import { Form } from '../../ui/forms/form';
import { ConfirmButton } from '../../ui/forms/form-dialog';
import { editing } from '../../ui/forms/record-form';
import { Card } from '../../ui/layout';

function fieldFor(count: number): FieldSpec {
  const saved = count === 0 ? 'None is saved.' : `${count} saved, and not shown. Saving replaces the list.`;
  return {
    name: 'archivePasswords',
    label: 'Passwords, one a line',
    kind: 'code',
    required: true,
    hint: `They are tried on encrypted zip, 7z and RAR archives. ${saved}`,
  };
}

export function ArchivePasswords({ profile }: { profile: ProfileView }): ReactNode {
  const { id, archivePasswordCount } = profile;
  const canWrite = useCan()('profile:Write');
  const path = `/api/profiles/${id}`;
  const edit = editing(path, profile, [fieldFor(archivePasswordCount)], {
    bodyOf: ({ archivePasswords }) => ({ archivePasswords: String(archivePasswords).split(/\r?\n/).filter(Boolean) }),
  });
  const actions = archivePasswordCount > 0 && canWrite && (
    <ConfirmButton
      icon={Trash2}
      label="Remove passwords"
      verb="Remove"
      action={() => call('PATCH', path, { archivePasswords: [] })}
    >
      Archives that need them will no longer be opened.
    </ConfirmButton>
  );
  return (
    <Card title="Archive passwords" actions={actions}>
      <Form {...edit} readOnly={!canWrite} done="Passwords saved" />
    </Card>
  );
}
