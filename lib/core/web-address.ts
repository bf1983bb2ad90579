/** Parses an address as a browser's address bar does, where `localhost:3000` needs no scheme. */
export function parseWebAddress(typed: string): URL | null {
  const text = typed.trim();
  return URL.parse(/^[\w.-]+(:\d+)?([/?#]|$)/.test(text) ? `http://${text}` : text);
}
