/** Published when an event from Slack has been stored. */
export const RECEIVED = "slack:received";

/** Published when there is a new run to show in a Slack thread. */
export const TO_SHOW = "slack:show";
