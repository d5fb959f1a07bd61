import { stringify } from 'csv-stringify/browser/esm/sync';
import { Download, Layers } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { call } from '../../api/client';
import type { BulkResult } from '../../api/types';
import { Dialog } from '../../ui/dialog';
import { saveFile } from '../../ui/download';
import { counted } from '../../ui/format';
import { type FieldSpec, givenValues, type Values } from '../../ui/forms/field-spec';
import { FormButton } from '../../ui/forms/form-dialog';
import { SecretActions } from '../../ui/secret-dialog';
import { Notice } from '../../ui/states';
import { CodeBlock } from '../../ui/text';
import { useDeviceFields } from './device-fields';

const NAMING_FIELDS: FieldSpec[] = [
  { name: 'prefix', label: 'Name prefix', required: true, hint: 'Devices are named prefix-1, prefix-2 and so on.' },
  { name: 'count', label: 'How many', kind: 'number', required: true, hint: 'Up to 100 at a time.' },
  { name: 'start', label: 'First number', kind: 'number', placeholder: '1' },
];

function saveKeys({ results }: BulkResult): void {
  const created = results.filter(({ status }) => status === 'created');
  const csv = stringify(created, {
    columns: ['name', 'id', 'resourcePath', 'apiKey'],
    header: true,
    quoted: true,
    escape_formulas: true,
    record_delimiter: 'windows',
  });
  saveFile('device-keys.csv', new Blob([csv], { type: 'text/csv' }));
}

function Outcome({ outcome, onClose }: { outcome: BulkResult; onClose(): void }): ReactNode {
  const [isSaved, setSaved] = useState(false);
  const save = (): void => {
    saveKeys(outcome);
    setSaved(true);
  };
  const failures = outcome.results
    .filter(({ status }) => status === 'failed')
    .map(({ name, detail }) => `${name}: ${detail}`);
  return (
    <Dialog
      title={`${counted(outcome.created, 'device')} registered`}
      onClose={outcome.created > 0 ? undefined : onClose}
    >
      {outcome.created > 0 && (
        <Notice tone="warn">Download the keys now. They are not stored, so they cannot be shown again.</Notice>
      )}
      {failures.length > 0 && <Notice tone="bad">{counted(failures.length, 'device')} could not be registered:</Notice>}
      {failures.length > 0 && <CodeBlock text={failures.join('\n')} />}
      {outcome.created > 0 && (
        <SecretActions icon={Download} label="Download keys" isKept={isSaved} onKeep={save} onDone={onClose} />
      )}
    </Dialog>
  );
}

export function BulkRegistration(): ReactNode {
  const [outcome, setOutcome] = useState<BulkResult>();
  const register = async (values: Values): Promise<void> =>
    setOutcome(await call<BulkResult>('POST', '/api/entities/bulk', givenValues(values)));
  return (
    <>
      <FormButton
        wide
        icon={Layers}
        label="Register many"
        submitLabel="Register"
        fields={[...NAMING_FIELDS, ...useDeviceFields()]}
        initial={{ role: 'entity' }}
        onSubmit={register}
      />
      {outcome && <Outcome outcome={outcome} onClose={() => setOutcome(undefined)} />}
    </>
  );
}
