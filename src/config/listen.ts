export const DEFAULT_LISTEN = "127.0.0.1:3350";
export const LISTEN_HINT = `HOST:PORT, such as "${DEFAULT_LISTEN}"`;

export function parseListen(address: string): { host: string; port: number } | undefined {
  const [, bracketed, plain, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(address) ?? [];
  if (port === undefined || Number(port) > 65_535) return undefined;
  return { host: bracketed || plain || "127.0.0.1", port: Number(port) };
}
