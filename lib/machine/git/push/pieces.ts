import { encodingOf } from "#core/encoding.ts";

const PIECE_CHARACTERS = 4_000_000;
/** This is longer than any secret, so each one is whole in the piece in which it starts. */
const OVERLAP_CHARACTERS = 32_000;

export interface Piece {
  text: string;
  /** How many lines of the file end before the text. */
  linesBefore: number;
  /** Where the next piece starts in the text. */
  end: number;
}

/** Decodes a file of any size into overlapping pieces of text. */
export async function* toPieces(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Piece> {
  let decoder: TextDecoder | undefined;
  let text = "";
  let linesBefore = 0;
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(encodingOf(chunk));
    text += decoder.decode(chunk, { stream: true });
    while (text.length > PIECE_CHARACTERS + OVERLAP_CHARACTERS) {
      yield { text: text.slice(0, PIECE_CHARACTERS + OVERLAP_CHARACTERS), linesBefore, end: PIECE_CHARACTERS };
      linesBefore += text.slice(0, PIECE_CHARACTERS).split("\n").length - 1;
      text = text.slice(PIECE_CHARACTERS);
    }
  }
  yield { text, linesBefore, end: text.length };
}
