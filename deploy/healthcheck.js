// The container's health check: asks /healthz where the variables and the config file say that the server listens.
import http from 'node:http';
import https from 'node:https';
import { loadSettings } from '../dist/src/app/settings.js';

const LOOPBACK_FOR = { '0.0.0.0': '127.0.0.1', '::': '::1' };

const { host, port, tlsCert } = loadSettings({});
// The certificate names the site's host and not this address, and the request holds no secret.
const request = { host: LOOPBACK_FOR[host] ?? host, port, path: '/healthz', rejectUnauthorized: false };

function fail(reason) {
  console.error(`/healthz: ${reason}`);
  process.exit(1);
}

(tlsCert ? https : http)
  .get(request, ({ statusCode }) => (statusCode === 200 ? process.exit(0) : fail(statusCode)))
  .on('error', ({ message }) => fail(message));
