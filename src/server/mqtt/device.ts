// The entity behind a connection: what its key allows now, and how its account learns of a refusal.
import type { IConnectPacket } from 'mqtt-packet';
import { hashOf } from '../../accounts/keys.js';
import type { Principal } from '../../accounts/principal.js';
import type { Appliance } from '../../app/appliance.js';
import { Refusal } from '../../base/errors.js';
import type { EntityRow } from '../../messaging/entity-lookup.js';
import { Disconnection } from './reasons.js';

/** How much of a refused payload its alert keeps. */
const EXCERPT_BYTES = 1000;

export class Device {
  /** As of the last `authorise` and `refresh`. */
  principal: Principal;
  entity: EntityRow;
  readonly #appliance: Appliance;
  readonly #keyHash: string;
  readonly #address: string;

  /** Throws a `Disconnection` unless the password or the user name is a key that may connect from the address. */
  constructor(appliance: Appliance, { username, password }: IConnectPacket, address: string) {
    const keys = [password?.toString(), username];
    const key = keys.find((given) => given && appliance.accounts.authenticate(given)?.entityId);
    if (!key) throw new Disconnection('bad_user_name_or_password', "Give an entity's key as user name or password.");
    this.#appliance = appliance;
    this.#keyHash = hashOf(key);
    this.#address = address;
    this.principal = this.authorise();
    this.entity = appliance.messaging.entityLookup.caller(this.principal);
  }

  /** Throws a `Disconnection` once the key is revoked, the entity deleted or the address blocked. */
  authorise(): Principal {
    const { accounts, blockedIps } = this.#appliance;
    const principal = accounts.authenticateHash(this.#keyHash);
    if (!principal) throw new Disconnection('not_authorized', 'The key is no longer valid.');
    try {
      blockedIps.assertNotBlocked(principal.account, this.#address);
    } catch (error) {
      throw error instanceof Refusal ? new Disconnection('not_authorized', error.message) : error;
    }
    this.principal = principal;
    return principal;
  }

  /** At the start of each write, since its name, service and role can change while it is connected. */
  refresh(): void {
    this.entity = this.#appliance.messaging.entityLookup.caller(this.authorise());
  }

  /** Inside a write. MQTT often cannot tell the device, and firmware seldom tells anybody. */
  reportRefusal(code: string, reason: string, publish?: { topic: string; payload: Buffer }): void {
    const { messaging, metrics, store } = this.#appliance;
    messaging.alerts.raise(this.principal.account.id, {
      type: 'message_refused',
      severity: 'warning',
      message: `An MQTT message of ${this.entity.name} was refused: ${reason}`,
      entity: this.entity,
      subject: code,
      details: {
        code,
        topic: publish?.topic.slice(0, EXCERPT_BYTES),
        payload: publish?.payload.toString('utf8', 0, EXCERPT_BYTES),
      },
    });
    store.afterCommit(() => metrics.mqttMessageRefused());
  }
}
