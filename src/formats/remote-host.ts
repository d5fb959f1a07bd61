const WEB_ADDRESS = /^(?:https?|ftps?):[\\/]*([^/?#]*)/i;
/** `file:///C:/a` and `file:///home/a` are local; with two slashes, or four and more, a host follows. */
const SHARE = /^(?:(?:file|smb):(?:[\\/]{2}|[\\/]{4,})|[\\/]{2,})(?:[?.][\\/]UNC[\\/])?([^\\/]+)/i;
const DRIVE_OR_DEVICE = /^(?:[a-z][:|]|[?.])$/i;

/**
 * The host that Windows contacts for a web address, a share or a WebDAV path, without its port; undefined for a local
 * path. What programs split in different ways, such as `a\@b`, comes back whole, and so is no valid host.
 */
export function remoteHostOf(target: string): string | undefined {
  const written = target.trim().replace(/[\t\r\n]/g, '');
  const address = /^file:/i.test(written) ? written.replace(/%(?:5c|2f)/gi, '/') : written;
  const web = WEB_ADDRESS.exec(address)?.[1];
  if (web !== undefined) return web.includes('@') ? web : web.replace(/\\.*/s, '').replace(/:\d{0,5}$/, '');
  const share = SHARE.exec(address)?.[1];
  if (share === undefined || DRIVE_OR_DEVICE.test(share)) return undefined;
  return share.replace(/(?:@SSL)?(?:[@:]\d{1,5})?$/i, '');
}
