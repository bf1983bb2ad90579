/** The disabled user who takes over the runs of everyone who is erased. No command can name it. */
export const ERASED_USER = { id: "usr_erased", name: "(erased)" };
