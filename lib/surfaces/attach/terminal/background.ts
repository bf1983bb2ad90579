/**
 * The text that the server put before people's messages, such as memories. The model reads it as part of each message,
 * and the UI must not show it as the person's words.
 */
export class Backgrounds {
  private readonly known: string[] = [];

  add(background: string | undefined): void {
    if (!background) return;
    this.known.push(`${background}\n\n`);
    // One background can start with another.
    this.known.sort((a, b) => b.length - a.length);
  }

  /** Returns a message's text without its background. */
  readonly strip = (text: string): string => text.slice(this.known.find((known) => text.startsWith(known))?.length);
}
