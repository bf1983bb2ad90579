import { feature } from "#core/feature.ts";
import { answerOnGitHub, carryOver, sendPosts } from "./posts.ts";
import { githubWebhook } from "./route.ts";

export const webhooks = feature({
  routes: { githubWebhook },
  start: async (services) => (services.alone ? undefined : sendPosts(services)),
  ended: answerOnGitHub,
  continued: carryOver,
});
