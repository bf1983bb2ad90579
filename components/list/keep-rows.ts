/** Returns the current rows, with each removed row marked as `gone` and reinserted after the row that it followed. */
export function keepRows<Row extends { key: string }>(
  shown: readonly Row[],
  current: readonly Row[],
): (Row & { gone?: boolean })[] {
  const rows: (Row & { gone?: boolean })[] = [...current];
  let position = 0;
  for (const row of shown) {
    const index = rows.findIndex(({ key }) => key === row.key);
    if (index === -1) rows.splice(position++, 0, { ...row, gone: true });
    else position = index + 1;
  }
  return rows;
}
