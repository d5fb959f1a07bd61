// The peer: Express with a JSON route that does no work. It is spared the change of prototype, as our server is.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import express from 'express';
import { messageClasses } from '../../src/server/message-classes.js';

const app = express();
app.post('/message', express.json(), (_request, response) => void response.json({ code: 200, content: 'ok' }));
const { options, joinTo } = messageClasses();
const server = createServer(options, joinTo(app));
server.listen(0, '127.0.0.1', () => process.send?.((server.address() as AddressInfo).port));
process.once('disconnect', () => process.exit());
