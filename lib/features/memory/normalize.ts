import { hash } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import { toStorableText } from "#core/input.ts";

let segmenter: Intl.Segmenter | undefined;

/** Matches scripts that put no spaces between words, or that attach particles to words. */
const DENSE = /[\p{sc=Han}\p{sc=Hangul}\p{sc=Katakana}ー]{2,}/gu;
const PARTICLE = /^\p{sc=Hiragana}{1,2}$/u;
const MAX_WORD = 100;

function pairsIn(run: string): string[] {
  const letters = [...run];
  return letters.slice(1).map((letter, index) => letters[index] + letter);
}

/** Converts text to space-separated words without case or accents. PostgreSQL cannot do this for every script. */
export function toSearchWords(text: string): string {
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

/**
 * Removes characters that a model would read but a human approver would not see. Zero-width joiners and non-joiners
 * stay, because some scripts and emoji need them.
 */
export function stripInvisible(text: string): string {
  return stripVTControlCharacters(toStorableText(text))
    .replace(/\r\n?|[\v\f\x85]/g, "\n")
    .replace(/(?![\n\t]|\u200c|\u200d)[\p{Cc}\p{Cf}]/gu, "")
    .trim();
}
