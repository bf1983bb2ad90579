/** Published when an event from Slack has been stored. */
export const SLACK_EVENT_STORED = "slack:received";

/** Published when there is a new run to show in a Slack thread. */
export const SLACK_RUN_ADDED = "slack:show";
