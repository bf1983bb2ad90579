/** Starts the prompt that asks for a thread's title. The scripted model recognises the call by it. */
export const TITLE_PROMPT =
  "Write a title of at most six words for the request below, in its language. Do not carry out the request. Reply with the title alone.";
