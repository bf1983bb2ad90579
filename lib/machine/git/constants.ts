/** The prefix of a branch's full ref name. */
export const HEADS = "refs/heads/";

const BOT_NAME = "Switchboard";

/** The committer of every commit that is made in a sandbox. */
export const BOT_EMAIL = "bot@switchboard.invalid";

/** The environment variables that make the bot a commit's author and committer. */
export const BOT_IDENTITY: Readonly<Record<string, string>> = {
  GIT_AUTHOR_NAME: BOT_NAME,
  GIT_AUTHOR_EMAIL: BOT_EMAIL,
  GIT_COMMITTER_NAME: BOT_NAME,
  GIT_COMMITTER_EMAIL: BOT_EMAIL,
};
