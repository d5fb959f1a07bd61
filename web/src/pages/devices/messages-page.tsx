import { Send } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCan } from '../../api/caller';
import { call } from '../../api/client';
import { ExportLinks } from '../../ui/export-links';
import { DAY_FILTERS, type Filter, FilterBar, queryOf, useAddress } from '../../ui/filters';
import { counted } from '../../ui/format';
import type { FieldSpec, Values } from '../../ui/forms/field-spec';
import { FormButton } from '../../ui/forms/form-dialog';
import { Card, Page } from '../../ui/layout';
import { toast } from '../../ui/toasts';
import { MessageList } from './message-list';

const FILTERS: Filter[] = [
  { name: 'entity_name', label: "A device's whole name" },
  { name: 'tags', label: 'Tags, with commas' },
  ...DAY_FILTERS,
];

export const MESSAGE_FIELDS: FieldSpec[] = [
  { name: 'data', label: 'Data, as JSON', kind: 'json', required: true, placeholder: '{ "command": "reboot" }' },
  { name: 'tags', label: 'Tags', kind: 'list', placeholder: 'Optional' },
];

export async function sendMessage(path: string, { tags, ...message }: Values): Promise<void> {
  const { recipients } = await call<{ recipients: number }>('POST', path, { ...message, context: { tags } });
  toast(`The message waits for ${counted(recipients, 'device')}`, recipients > 0 ? 'good' : 'warn');
}

export function MessagesPage(): ReactNode {
  const can = useCan();
  const [search] = useAddress();
  const query = queryOf(FILTERS, search);
  const fields = [
    { name: 'dest', label: 'To', hint: "A device's name. Empty reaches the fan-outs of the tags." },
    ...MESSAGE_FIELDS,
  ];
  const actions = (
    <>
      {can('message:Read') && <ExportLinks path="/api/messages/export" query={query} />}
      {can('message:Write') && (
        <FormButton
          variant="primary"
          icon={Send}
          label="Publish"
          submitLabel="Send"
          fields={fields}
          onSubmit={(values) => sendMessage('/api/messages', values)}
        />
      )}
    </>
  );
  return (
    <Page title="Messages" lead="Everything published, newest first." actions={actions}>
      <Card flush>
        <FilterBar filters={FILTERS} />
        <MessageList key={JSON.stringify(query)} path="/api/entities/messages" query={query} />
      </Card>
    </Page>
  );
}
