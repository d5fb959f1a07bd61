import { RefreshCw, SlidersHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCaller } from '../../api/caller';
import { call } from '../../api/client';
import { useApi } from '../../api/queries';
import { assertUnchanged } from '../../api/records';
import type { Engine } from '../../api/types';
import { Status } from '../../ui/badge';
import { ActionButton } from '../../ui/button';
import { changedValues, type Values } from '../../ui/forms/field-spec';
import { ConfirmButton, FormButton } from '../../ui/forms/form-dialog';
import { Card, Page, Tabs } from '../../ui/layout';
import { WholeTable } from '../../ui/paged-list';
import { Loaded } from '../../ui/states';
import type { Column } from '../../ui/table';
import { NONE } from '../../ui/text';
import { ContentSets } from './content-sets';
import { optionFields } from './engine-options';

const OPTIONS_PATH = '/api/engines/options';

interface SavedOptions {
  readonly options: Record<string, Values>;
}

function EngineActions({ engine }: { engine: Engine }): ReactNode {
  const { name, state } = engine;
  const configure = (changes: object): Promise<void> =>
    call('PATCH', `/api/engines/${encodeURIComponent(name)}`, changes);
  const fields = optionFields(engine, 'operator');
  const saved = useApi<SavedOptions>(OPTIONS_PATH).data?.options;
  const save = async (options: Values, shown: Values): Promise<void> => {
    assertUnchanged((await call<SavedOptions>('GET', OPTIONS_PATH)).options[name] ?? {}, shown, Object.keys(options));
    await configure({ options: changedValues(options, shown) });
  };
  return (
    <>
      {fields.length > 0 && (
        <FormButton
          iconOnly
          icon={SlidersHorizontal}
          label={`Options of ${name}`}
          fields={fields}
          initial={saved?.[name]}
          disabled={!saved}
          onSubmit={save}
          done="Options saved"
        />
      )}{' '}
      {state === 'ready' || state === 'failed' ? (
        <ConfirmButton
          variant="small"
          label="Disable"
          verb={`Disable ${name}`}
          action={() => configure({ enabled: false })}
        >
          No scan of any account will use {name} until it is enabled again.
        </ConfirmButton>
      ) : (
        <ActionButton
          variant="small"
          label="Enable"
          action={() => configure({ enabled: true })}
          done={`${name} is enabled`}
        />
      )}
    </>
  );
}

const COLUMNS: Column<Engine>[] = [
  { title: 'Engine', sort: 'name', look: 'nowrap', cell: ({ name }) => <strong>{name}</strong> },
  { title: 'State', sort: 'state', cell: ({ state }) => <Status value={state} /> },
  {
    title: 'What it does',
    cell: ({ error, description }) => (error ? <p className="field-error">{error}</p> : (description ?? NONE)),
  },
  { title: 'Version', sort: 'version', look: 'nowrap', cell: ({ version }) => version ?? NONE },
];
const ACTIONS: Column<Engine> = {
  title: 'Actions',
  look: 'actions',
  cell: (engine) => <EngineActions engine={engine} />,
};

function Engines(): ReactNode {
  const { operator } = useCaller();
  const query = useApi<{ engines: Engine[] }>('/api/engines');
  const reload = (
    <ActionButton
      icon={RefreshCw}
      label="Reload"
      action={() => call('POST', '/api/engines/reload')}
      done="Engines reloaded"
    />
  );
  return (
    <Card flush title="Engines" actions={operator && reload}>
      <Loaded query={query}>
        {({ engines }) => (
          <WholeTable label="Engines" rows={engines} columns={operator ? [...COLUMNS, ACTIONS] : COLUMNS} />
        )}
      </Loaded>
    </Card>
  );
}

export function EnginesPage(): ReactNode {
  return (
    <Page title="Engines and content" lead="These serve every account, so only the operator changes them.">
      <Tabs
        tabs={[
          { label: 'Engines', content: <Engines /> },
          { label: 'Content', content: <ContentSets /> },
        ]}
      />
    </Page>
  );
}
