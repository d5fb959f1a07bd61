// Serves clamd's protocol on a port, a Unix socket or both. docs/clamd.md is its guide.
import { resolve } from 'node:path';
import type { Appliance } from '../../app/appliance.js';
import { KeylessListener } from '../keyless/listener.js';
import { Conversation } from './conversation.js';
import { Descriptors, loadAddon } from './descriptors.js';
import { ClamdService } from './service.js';
import { listenOnSocketFile } from './socket-file.js';

export class ClamdListener extends KeylessListener {
  constructor(appliance: Appliance) {
    super(appliance, 'clamd');
  }

  /** Takes the addresses that the settings name. Clients wait until `serve`. */
  async bind(): Promise<void> {
    const { clamdPort, clamdHost, clamdSocket, clamdSocketMode, clamdTimeoutMs } = this.appliance.settings;
    if (clamdPort === undefined && clamdSocket === undefined) return;
    const service = new ClamdService(this.appliance);
    if (clamdPort !== undefined) {
      await this.listenOnPort(clamdPort, clamdHost, (peer) => new Conversation(peer, service, clamdTimeoutMs));
    }
    if (clamdSocket !== undefined) {
      const addon = loadAddon();
      const server = this.newServer(
        (peer, socket) => new Conversation(peer, service, clamdTimeoutMs, new Descriptors(socket, addon)),
        { pauseOnConnect: true },
      );
      await listenOnSocketFile(server, resolve(clamdSocket), clamdSocketMode);
      this.addresses.push(resolve(clamdSocket));
    }
  }
}
