// Express gives every request and response a new prototype, after which V8 treats each as an object of its own kind:
// slow to use, and kept until a full collection. Made with that prototype from the start, they are left alone.
import { IncomingMessage, ServerResponse } from 'node:http';
import type { Express, Request, Response } from 'express';

export interface MessageClasses {
  /** For `createServer`. */
  readonly options: { IncomingMessage: typeof IncomingMessage; ServerResponse: typeof ServerResponse };
  /** Gives the classes the app's methods, and the app the classes' prototypes. */
  joinTo(app: Express): Express;
}

export function messageClasses(): MessageClasses {
  class AppRequest extends IncomingMessage {}
  class AppResponse<Incoming extends IncomingMessage> extends ServerResponse<Incoming> {}
  return {
    options: { IncomingMessage: AppRequest, ServerResponse: AppResponse as typeof ServerResponse },
    joinTo(app: Express): Express {
      app.request = Object.setPrototypeOf(AppRequest.prototype, app.request) as Request;
      app.response = Object.setPrototypeOf(AppResponse.prototype, app.response) as Response;
      return app;
    },
  };
}
