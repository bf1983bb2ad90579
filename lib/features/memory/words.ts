import { hash } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import { storable } from "#core/input.ts";

let segmenter: Intl.Segmenter | undefined;

/** Scripts that run words together, or attach particles to them. */
const DENSE = /[\p{sc=Han}\p{sc=Hangul}\p{sc=Katakana}ー]{2,}/gu;
const PARTICLE = /^\p{sc=Hiragana}{1,2}$/u;
const MAX_WORD = 100;

function pairsIn(run: string): string[] {
  const letters = [...run];
  return letters.slice(1).map((letter, index) => letters[index] + letter);
}

/** Text as words with spaces between them and no case or accents, which PostgreSQL cannot do for every script and locale. */
export function wordsOf(text: string): string {
  segmenter ??= new Intl.Segmenter("und", { granularity: "word" });
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase()
    .replaceAll("ß", "ss");
  const spaced = plain.replace(/[^\p{L}\p{N}\p{M}]+/gu, " ");
  const words = [...segmenter.segment(spaced)].map(({ segment }) => segment.trim().slice(0, MAX_WORD).toWellFormed());
  const pairs = (spaced.match(DENSE) ?? []).flatMap(pairsIn);
  return [...words.filter((word) => word && !PARTICLE.test(word)), ...pairs].join(" ");
}

export function fingerprintOf(text: string): string {
  const plain = text.normalize("NFKC").toLowerCase().replace(/[‘’]/g, "'").replace(/\s+/g, " ");
  return hash("sha256", plain.replace(/[ .!。]+$/, "").trim());
}

/** Drops what a model would read and the person who approves it would not see. Joiners stay: scripts and emoji need them. */
export function visible(text: string): string {
  return stripVTControlCharacters(storable(text))
    .replace(/\r\n?|[\v\f\x85]/g, "\n")
    .replace(/(?![\n\t]|\u200c|\u200d)[\p{Cc}\p{Cf}]/gu, "")
    .trim();
}
