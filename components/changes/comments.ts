import { type Context, createContext, useEffect, useState } from "react";

/** A line of a diff. `code` is part of its identity, so that a comment never moves to other code as a run goes on. */
export interface Place {
  repo: string;
  path: string;
  side: "before" | "after";
  line: number;
  code: string;
}

export interface Comment extends Place {
  text: string;
}

const MAX_QUOTED_CHARACTERS = 200;

export const placeKey = ({ repo, path, side, line, code }: Place): string =>
  JSON.stringify([repo, path, side, line, code]);

export function describePlace({ repo, path, side, line }: Place, mainRepo: string | null): string {
  return `${path}, ${side === "before" ? "removed line" : "line"} ${line}${repo === mainRepo ? "" : `, in ${repo}`}`;
}

export function formatComments(comments: readonly Comment[], mainRepo: string | null): string {
  const parts = comments.map(
    (comment) =>
      `${describePlace(comment, mainRepo)}:\n> ${comment.code.slice(0, MAX_QUOTED_CHARACTERS)}\n\n${comment.text.trim()}`,
  );
  return ["Please address these comments on your changes.", ...parts].join("\n\n");
}

export interface Drafts {
  comments: Comment[];
  /** Sets the comment on a line, or removes it if there is no text. */
  set(place: Place, text?: string): void;
}

export const DraftsContext: Context<Drafts> = createContext<Drafts>({ comments: [], set() {} });

/** State that the browser keeps under this key, so that it survives a reload. */
export function useStored<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState(initial);
  useEffect(() => {
    const stored = sessionStorage.getItem(key);
    if (stored) setValue(JSON.parse(stored));
  }, [key]);
  function store(next: Value): void {
    setValue(next);
    sessionStorage.setItem(key, JSON.stringify(next));
  }
  return [value, store];
}
