import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useCaller, useCan } from '../../api/caller';
import { ApiError, call, upload } from '../../api/client';
import { useAll } from '../../api/queries';
import type { ProfileView, ScanResult } from '../../api/types';
import { Status } from '../../ui/badge';
import { Button } from '../../ui/button';
import { DropZone, UploadProgress } from '../../ui/drop-zone';
import type { FieldSpec, Values } from '../../ui/forms/field-spec';
import { Form } from '../../ui/forms/form';
import { Card, Page } from '../../ui/layout';
import { Untrusted } from '../../ui/text';
import { type Upload, useUploads } from '../../ui/use-uploads';
import { MonitorMark } from './monitor-mark';
import { ScanReport } from './scan-report';
import { displayName, summaryOf } from './verdicts';

const MB = 1024 * 1024;

const PAYLOAD_FIELDS: FieldSpec[] = [
  {
    name: 'payload',
    label: 'Payload',
    kind: 'code',
    required: true,
    placeholder: 'A prompt, a tool call, a tool result, a script…',
  },
  { name: 'label', label: 'Label', placeholder: 'Optional' },
  {
    name: 'kind',
    label: 'Kind',
    placeholder: 'Infer it',
    choices: [
      { value: 'user', label: 'User message' },
      { value: 'answer', label: "Model's answer" },
      { value: 'tool_result', label: 'Tool result' },
      { value: 'tool_call', label: 'Tool call' },
      { value: 'tool_definition', label: 'Tool definition' },
    ],
  },
  {
    name: 'context',
    label: 'Context',
    kind: 'code',
    placeholder: 'Optional: earlier turns, as JSON or with labels such as System: and User:',
  },
  {
    name: 'redact',
    label: 'Redact',
    kind: 'checkbox',
    hint: 'Also show the text without its secrets and personal data.',
  },
];

interface Outcome {
  readonly result: ScanResult;
  readonly profileId: string;
}

/** A type that the profile refuses is a 400 that carries a whole result. */
function resultOfRefusal(error: unknown): ScanResult {
  if (error instanceof ApiError && error.body.code === 'type_not_allowed') return error.body as ScanResult;
  throw error;
}

/** A file's name and verdict, with its report beneath while it is open. */
function Result({ item, isOpen, onToggle }: { item: Upload<Outcome>; isOpen: boolean; onToggle(): void }): ReactNode {
  const { name, sent, answer, error } = item;
  const element = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isOpen && answer) element.current?.scrollIntoView();
  }, [isOpen, answer]);
  return (
    <li ref={element} className="stack">
      <Card>
        <div className="row spread">
          <div className="grow">
            <h2>
              <Untrusted text={name} />
            </h2>
            {error && (
              <p className="field-error" role="alert">
                {error}
              </p>
            )}
            {answer && !isOpen && (
              <p className="hint">
                <Untrusted text={summaryOf(answer.result)} />
              </p>
            )}
          </div>
          {!answer && !error && <UploadProgress sent={sent} working="Scanning…" />}
          {answer && (
            <>
              <span role="status" className="row">
                <Status value={answer.result.safetyScore.threatLevel} />
                <MonitorMark {...answer.result.safetyScore} />
              </span>
              <Button variant="small" label={isOpen ? 'Hide result' : 'Show result'} onClick={onToggle} />
            </>
          )}
        </div>
      </Card>
      {answer && isOpen && <ScanReport {...answer} />}
    </li>
  );
}

export function ScanPage(): ReactNode {
  const { maxFileSizeMb } = useCaller().plan;
  const profiles = useAll<ProfileView>(useCan()('profile:Read') && '/api/profiles', 'profiles');
  const [profileId, setProfileId] = useState('');
  const [uploads, start] = useUploads<Outcome>();
  const [shownId, setShownId] = useState<number>();
  const results = useRef<HTMLUListElement>(null);
  // The results lie below the forms.
  useEffect(() => {
    if (uploads.length > 0) results.current?.scrollIntoView();
  }, [uploads.length]);

  const scanFile = (file: File): number =>
    start(file.name, async (onProgress) => {
      if (file.size > maxFileSizeMb * MB)
        throw new Error(`Not scanned: the plan allows files of up to ${maxFileSizeMb} MB.`);
      const sending = upload<ScanResult>('/api/scan?wait=true', file, { profile_id: profileId }, onProgress);
      return { result: await sending.catch(resultOfRefusal), profileId };
    });

  const scanPayload = async (values: Values): Promise<void> => {
    const result = await call<ScanResult>('POST', '/api/scan/payload', {
      ...values,
      profile_id: profileId || undefined,
    });
    setShownId(start(displayName(result.name, 'payload'), async () => ({ result, profileId })));
  };

  const profileChoice = profiles.length > 1 && (
    <select aria-label="Profile" value={profileId} onChange={({ target }) => setProfileId(target.value)}>
      {profiles.map(({ id, name, isDefault }) => (
        <option key={id} value={isDefault ? '' : id}>
          Profile: {name}
        </option>
      ))}
    </select>
  );
  return (
    <Page title="Scan" lead="Content is examined on this appliance, and is never run." actions={profileChoice}>
      <div className="columns">
        <Card title="Files">
          <DropZone
            label="Drop files here, or choose them"
            hint={`Up to ${maxFileSizeMb} MB each. Archives and documents are opened.`}
            onFiles={(files) => {
              const ids = files.map(scanFile);
              setShownId(ids.length === 1 ? ids[0] : undefined);
            }}
          />
        </Card>
        <Card title="Text">
          <Form isQuery fields={PAYLOAD_FIELDS} submitLabel="Scan payload" onSubmit={scanPayload} />
        </Card>
      </div>
      {uploads.length > 0 && (
        <ul ref={results} className="stack tight scan-results" aria-label="Scans of this visit">
          {uploads.map((item) => (
            <Result
              key={item.id}
              item={item}
              isOpen={item.id === shownId}
              onToggle={() => setShownId(item.id === shownId ? undefined : item.id)}
            />
          ))}
        </ul>
      )}
    </Page>
  );
}
