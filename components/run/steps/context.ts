import { type Context, createContext } from "react";
import type { Evidence } from "#core/evidence.ts";

/** The run and page state that every step in a list needs. */
export interface StepsPage {
  run: string;
  thread: string;
  canControl: boolean;
  /** Whether the viewer may allow an escalated call. */
  isSecondPerson?: boolean;
  ended: boolean;
  /** The run's evidence as it stands now. */
  evidence?: Evidence[];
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
