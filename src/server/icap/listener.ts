// Serves ICAP on a port. docs/icap.md is its guide.
import type { Appliance } from '../../app/appliance.js';
import { KeylessListener } from '../keyless/listener.js';
import { Conversation } from './conversation.js';
import { IcapService } from './service.js';

export class IcapListener extends KeylessListener {
  #service: IcapService | undefined;

  constructor(appliance: Appliance) {
    super(appliance, 'icap');
  }

  /** Takes the port that the settings name. Clients wait until `serve`. */
  async bind(): Promise<void> {
    const { settings } = this.appliance;
    if (settings.icapPort === undefined) return;
    const service = new IcapService(this.appliance);
    this.#service = service;
    await this.listenOnPort(settings.icapPort, settings.icapHost, (peer) => new Conversation(peer, service, settings));
  }

  override async stop(): Promise<void> {
    await super.stop();
    await this.#service?.close();
  }
}
