/** Published when someone's inbox may have changed without any run changing, as after a dismissal or a hand-over. */
export const INBOX_CHANGED = "inbox:changed";
