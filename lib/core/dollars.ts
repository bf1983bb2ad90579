/** Formats an amount of a budget, such as `$2,000`, `$12.50` or `$0.0042`. */
export function formatDollars(usd: number): string {
  const maximumFractionDigits = usd < 0.1 ? 4 : 2;
  const minimumFractionDigits = Number.isInteger(usd) ? 0 : 2;
  return `$${usd.toLocaleString("en-US", { minimumFractionDigits, maximumFractionDigits })}`;
}
