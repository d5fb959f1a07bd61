import { Send } from 'lucide-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { useCan } from '../../api/caller';
import { call } from '../../api/client';
import { ExportLinks } from '../../ui/export-links';
import { DAY_FILTERS, type Filter, FilterBar, queryOf, SEARCH_FILTER, useAddress } from '../../ui/filters';
import { counted } from '../../ui/format';
import type { FieldSpec, Values } from '../../ui/forms/field-spec';
import { FormButton } from '../../ui/forms/form-dialog';
import { Card, Page } from '../../ui/layout';
import { toast } from '../../ui/toasts';
import { MessageList } from './message-list';
import { TagsControl } from './tags-control';

const FILTERS: Filter[] = [
  SEARCH_FILTER,
  { name: 'entity_name', label: "A device's whole name" },
  { name: 'tags', label: 'Tags, with commas' },
  ...DAY_FILTERS,
];

export const MESSAGE_FIELDS: FieldSpec[] = [
  { name: 'data', label: 'Data, as JSON', kind: 'json', required: true, placeholder: '{ "command": "reboot" }' },
  { name: 'tags', label: 'Tags', kind: 'list', placeholder: 'Optional', control: TagsControl },
  { name: 'ttl', label: 'Expires after (seconds)', kind: 'number', placeholder: 'Never' },
];

/** Resolves to the message's id. */
export async function sendMessage(path: string, { tags, ttl, ...message }: Values): Promise<string> {
  const { id, recipients } = await call<{ id: string; recipients: number }>('POST', path, {
    ...message,
    context: { tags, ttl },
  });
  toast(`The message waits for ${counted(recipients, 'device')}`, recipients > 0 ? 'good' : 'warn');
  return id;
}

export function MessagesPage(): ReactNode {
  const can = useCan();
  const [, navigate] = useLocation();
  const [search] = useAddress();
  const query = queryOf(FILTERS, search);
  const fields = [
    { name: 'dest', label: 'To', hint: "A device's name. The fan-outs of the tags get it too." },
    ...MESSAGE_FIELDS,
  ];
  const publish = async (values: Values): Promise<void> => {
    const id = await sendMessage('/api/messages', values);
    if (can('message:Read')) navigate(`/messages/${id}`);
  };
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
          onSubmit={publish}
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
