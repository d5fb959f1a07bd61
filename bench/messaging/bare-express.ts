// The peer: Express with a JSON route that does no work.
import type { AddressInfo } from 'node:net';
import express from 'express';

const app = express();
app.post('/message', express.json(), (_request, response) => void response.json({ code: 200, content: 'ok' }));
const server = app.listen(0, '127.0.0.1', () => process.send?.((server.address() as AddressInfo).port));
process.once('disconnect', () => process.exit());
