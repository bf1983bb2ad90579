import { type Context, createContext } from "react";

/** The run and page state that every step in a list needs. */
export interface StepsPage {
  run: string;
  thread: string;
  canControl: boolean;
  /** Whether the viewer may allow an escalated call. */
  isSecondPerson?: boolean;
  ended: boolean;
  selected?: number;
  /** True for search results, where everything is expanded. */
  unfolded?: boolean;
}

export const StepsContext: Context<StepsPage> = createContext<StepsPage>({
  run: "",
  thread: "",
  canControl: false,
  ended: true,
});
