/** An event from Slack has been stored. */
export const RECEIVED = "slack:received";

/** A run has a Slack thread to be shown in. */
export const TO_SHOW = "slack:show";
