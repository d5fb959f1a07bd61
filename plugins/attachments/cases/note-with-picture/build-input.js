import { oneNote } from '../../../../test/support/onenote.js';

export default () => ({ name: 'a.one', content: oneNote('.png', 'Hello') });
