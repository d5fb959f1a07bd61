import { assertNoUsers, assertUnderPlanLimit, unprocessable } from '../refusals.js';
import {
  type Connection,
  type Connector,
  type ConnectorType,
  CREDENTIAL_SETS,
  type CredentialName,
  connectionInputSchema,
  connectorInputSchema,
} from './connector-schema.js';
import { type ResourceParts, Resources } from './resources.js';
import type { Vault } from './vault.js';

const MAX_CONNECTORS = 10_000;
const MAX_CONNECTIONS = 10_000;

/** A connection with its secrets in the clear. It must not be stored or logged. */
export interface OpenConnection<Type extends ConnectorType> {
  readonly config: Extract<Connector, { type: Type }>['config'];
  readonly credentials: Readonly<Partial<Record<CredentialName, string>>>;
}

const secretsOf = ({ credentials = {} }: Connection): string[] =>
  Object.values(credentials).flatMap((value) => (typeof value === 'object' ? [value.vault] : []));

function assertCredentialsFit(type: ConnectorType, { credentials = {} }: Connection): void {
  const given = Object.keys(credentials).sort().join();
  const sets = CREDENTIAL_SETS[type];
  if (sets.some((set) => set.toSorted().join() === given)) return;
  const allowed = sets.map((set) => set.join(' and ') || 'none').join('; or ');
  throw unprocessable(`credentials: a connector of type ${type} takes ${allowed}`);
}

export class Connections {
  readonly connectors: Resources<Connector>;
  readonly records: Resources<Connection>;
  readonly #vault: Vault;

  constructor(parts: ResourceParts, vault: Vault) {
    this.#vault = vault;
    this.connectors = new Resources<Connector>(parts, {
      kind: 'connector',
      schema: connectorInputSchema,
      maxPerAccount: MAX_CONNECTORS,
      prepare: ({ id: accountId, plan }, body, _id, before) => {
        if (!before) assertUnderPlanLimit('Connector', this.connectors.count(accountId), plan.maxConnectors, plan);
        else if (before.type !== body.type) throw unprocessable("type: a connector's type cannot change");
        if (body.type === 'http' && ['header', 'query'].includes(body.config.tokenIn ?? '') && !body.config.tokenName) {
          throw unprocessable(`config.tokenName: is required when tokenIn is ${body.config.tokenIn}`);
        }
        return { body };
      },
      assertUnused: (accountId, { id }) => {
        const users = this.records.all(accountId).filter(({ connectorId }) => connectorId === id);
        assertNoUsers('connection', users, 'this connector');
      },
    });
    this.records = new Resources<Connection>(parts, {
      kind: 'connection',
      schema: connectionInputSchema,
      maxPerAccount: MAX_CONNECTIONS,
      assertUnreferenced: (accountId, spellings) => parts.assertUnreferenced(accountId, 'connection', spellings),
      prepare: (account, body) => {
        const connector = this.connectors.require(account.id, body.connectorId);
        assertCredentialsFit(connector.type, body);
        const credentials = Object.entries(body.credentials ?? {}).map(([name, value]) => [
          name,
          typeof value === 'object' ? { vault: vault.records.require(account.id, value.vault).name } : value,
        ]);
        return { body: { ...body, connectorId: connector.id, credentials: Object.fromEntries(credentials) } };
      },
    });
  }

  userOf(accountId: string, secretName: string): string | undefined {
    return this.records.all(accountId).find((connection) => secretsOf(connection).includes(secretName))?.name;
  }

  open<Type extends ConnectorType>(accountId: string, nameOrId: string, type: Type): OpenConnection<Type> {
    const connection = this.records.require(accountId, nameOrId);
    const connector = this.connectors.get(accountId, connection.connectorId);
    if (connector.type !== type) {
      throw unprocessable(
        `The connection "${connection.name}" is of type ${connector.type}, and this node needs ${type}.`,
      );
    }
    const credentials = Object.entries(connection.credentials ?? {}).map(([name, value]) => [
      name,
      typeof value === 'object' ? this.#vault.reveal(accountId, value.vault) : value,
    ]);
    return { config: connector.config as OpenConnection<Type>['config'], credentials: Object.fromEntries(credentials) };
  }
}
