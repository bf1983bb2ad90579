import cronstrue from "cronstrue";

export function describeCron(cron: string): string {
  try {
    // The short form leaves out "every day".
    const isDaily = /^(\d+ \d+ \* \* \*|@daily|@midnight)$/.test(cron);
    return cronstrue.toString(cron, { use24HourTimeFormat: true, verbose: isDaily });
  } catch {
    return cron;
  }
}
