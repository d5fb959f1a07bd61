import { oneNote } from '../../../../test/support/onenote.js';

export default () => ({ name: 'a.one', content: oneNote('.cmd', 'Hello') });
