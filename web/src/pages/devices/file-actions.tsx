// What can be done with a file. Each action on a held one needs a reason, for the audit log.
import { Download, LockOpen, RefreshCw, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCan } from '../../api/caller';
import { call, request } from '../../api/client';
import type { FileView } from '../../api/types';
import { saveFile } from '../../ui/download';
import type { FieldSpec, Values } from '../../ui/forms/field-spec';
import { ConfirmButton, FormButton } from '../../ui/forms/form-dialog';

const REASON: FieldSpec[] = [{ name: 'reason', label: 'Reason', required: true, hint: 'It goes into the audit log.' }];

export function FileActions({ file: { id, filename, status, kind } }: { file: FileView }): ReactNode {
  const path = `/api/files/${id}`;
  if (!useCan()('file:Write')) return null;
  if (status === 'available') {
    return (
      <ConfirmButton
        iconOnly
        icon={Trash2}
        label={`Delete ${filename}`}
        verb="Delete"
        action={() => call('DELETE', path)}
      >
        Its content is erased, and nobody can download it any more.
      </ConfirmButton>
    );
  }
  if (status !== 'held') return null;

  // The added extension keeps a double click from running it.
  const download = async (body: Values): Promise<void> =>
    saveFile(`${filename}.quarantined`, await (await request('POST', `${path}/download`, body)).blob());
  const shared = { iconOnly: true, fields: REASON };
  return (
    <>
      <FormButton
        {...shared}
        icon={RefreshCw}
        label={`Scan ${filename} again`}
        submitLabel="Scan again"
        onSubmit={(body) => call('POST', `${path}/rescan`, body)}
        done="It is being scanned again"
      >
        {kind === 'upload' ? 'It stays here, with the new verdict.' : 'It is delivered if the new verdict is Allow.'}
      </FormButton>
      {kind !== 'upload' && (
        <FormButton
          {...shared}
          isDestructive
          icon={LockOpen}
          label={`Release ${filename}`}
          submitLabel="Release"
          onSubmit={(body) => call('POST', `${path}/release`, body)}
          done="Released"
        >
          It is delivered{kind === 'dropped' && ' to the out folder'} against its verdict.
        </FormButton>
      )}
      <FormButton
        {...shared}
        isDestructive
        icon={Download}
        label={`Download ${filename}`}
        submitLabel="Download"
        onSubmit={download}
      >
        This file may be harmful. It is saved with .quarantined added to its name.
      </FormButton>
      <FormButton
        {...shared}
        isDestructive
        icon={Trash2}
        label={`Delete ${filename}`}
        submitLabel="Delete"
        onSubmit={(body) => call('DELETE', path, body)}
      >
        {kind === 'dropped' && 'The drop folder keeps no other copy.'}
      </FormButton>
    </>
  );
}
