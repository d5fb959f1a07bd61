import { messageOf } from '../base/errors.js';
import { AddressPolicy } from '../outbound/address-policy.js';
import { OutboundClient } from '../outbound/client.js';
import { type Finding, failed, ok, type Site } from './finding.js';

/** Sets the client up as a start would, and sends nothing. */
export async function checkOutbound({ settings: { outboundAllow, outboundCa } }: Site): Promise<Finding[]> {
  try {
    await new OutboundClient(new AddressPolicy(outboundAllow), outboundCa).close();
  } catch (error) {
    return [failed(messageOf(error), 'Point outboundCa at a readable PEM file of certificates.')];
  }
  return [ok(`Webhooks and workflows trust Node's authorities${outboundCa ? `, and those in ${outboundCa}` : ''}.`)];
}
