import { feature } from "#core/feature.ts";
import { listBudgets } from "./list.ts";
import { setBudget, unsetBudget } from "./set.ts";

/** Only the commands are here. The engine enforces budgets, with a run's other limits. */
export const budgets = feature({ commands: [listBudgets, setBudget, unsetBudget] });
