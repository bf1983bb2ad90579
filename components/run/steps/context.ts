import { type Context, createContext } from "react";

/** What every step of a list needs to know of its run and its page. */
export interface StepsPage {
  run: string;
  thread: string;
  canControl: boolean;
  ended: boolean;
  selected?: number;
  /** In a search's results nothing is folded. */
  unfolded?: boolean;
}

export const StepsContext: Context<StepsPage> = createContext<StepsPage>({
  run: "",
  thread: "",
  canControl: false,
  ended: true,
});
