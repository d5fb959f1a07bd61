import type { ReactNode } from 'react';
import { useCaller } from '../../api/caller';
import { Card } from '../../ui/layout';
import { CodeBlock } from '../../ui/text';

const READING = '{"temperature": 21.5}';

function httpExample(): string {
  return [
    '# HTTP: publish a reading',
    `curl -H "Authorization: Bearer $DEVICE_KEY" ${location.origin}/api/entities/message \\`,
    `  -d '{"msg_type": "publish", "data": ${READING}}'`,
  ].join('\n');
}

function mqttExample({ port, tls }: { port: number; tls: boolean }): string {
  const host = location.hostname.replace(/^\[|\]$/g, '');
  const options = `-h ${host} -p ${port}${tls ? ' --cafile ca.pem' : ''} -u "$DEVICE_KEY" -q 1`;
  return [
    '# MQTT: publish a reading, and wait for commands',
    `mosquitto_pub ${options} -t v1/devices/me/telemetry -m '${READING}'`,
    `mosquitto_sub ${options} -t v1/devices/me/rpc/request/+ -v`,
  ].join('\n');
}

export function ConnectionExample(): ReactNode {
  const { mqtt } = useCaller();
  return (
    <Card title="Connect">
      <p className="muted">
        Set <code>DEVICE_KEY</code> to the key that was shown when the device was registered.
        {!mqtt && ' MQTT is off until the server is started with --mqtt-port.'}
      </p>
      <CodeBlock text={mqtt ? `${mqttExample(mqtt)}\n\n${httpExample()}` : httpExample()} />
    </Card>
  );
}
