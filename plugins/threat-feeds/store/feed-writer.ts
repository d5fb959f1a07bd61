import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RecordWriter } from '#detection';
import { type Network, networkKey } from '../network/address.js';
import { type Conditions, FORMAT, MANIFEST_FILE, type Manifest, type TableName } from './layout.js';

const MAX_LABEL_LENGTH = 160;

const storedLabel = (label: string, conditions?: Conditions): string =>
  label.slice(0, MAX_LABEL_LENGTH) + (conditions ? `\0${JSON.stringify(conditions)}` : '');

export class FeedWriter {
  readonly #directory: string;
  readonly #records: RecordWriter<TableName>;
  readonly #prefixes: Record<string, number[]> = { 4: [], 16: [] };

  constructor(directory: string) {
    this.#directory = directory;
    this.#records = new RecordWriter(directory);
  }

  addHash(table: TableName, hex: string, label: string, size?: number, conditions?: Conditions): void {
    this.#records.add(table, hex, 'hex', storedLabel(label, conditions), size);
  }

  addText(table: TableName, key: string, label: string, conditions?: Conditions): void {
    this.#records.add(table, key, 'latin1', storedLabel(label, conditions));
  }

  addNetwork(network: Network, label: string, conditions?: Conditions): void {
    const prefixes = this.#prefixes[network.address.length] as number[];
    if (!prefixes.includes(network.prefix)) prefixes.push(network.prefix);
    this.addText('network', networkKey(network).toString('latin1'), label, conditions);
  }

  finish(): void {
    for (const prefixes of Object.values(this.#prefixes)) prefixes.sort((one, other) => other - one);
    const manifest: Manifest = { format: FORMAT, tables: this.#records.finish(), prefixes: this.#prefixes };
    writeFileSync(join(this.#directory, MANIFEST_FILE), JSON.stringify(manifest));
  }

  close(): void {
    this.#records.close();
  }
}
