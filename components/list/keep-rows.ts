/** The current rows, with each row that has left put back after the one that it followed. */
export function keepRows<Row extends { key: string }>(
  shown: readonly Row[],
  current: readonly Row[],
): (Row & { gone?: boolean })[] {
  const rows: (Row & { gone?: boolean })[] = [...current];
  let place = 0;
  for (const row of shown) {
    const index = rows.findIndex(({ key }) => key === row.key);
    if (index === -1) rows.splice(place++, 0, { ...row, gone: true });
    else place = index + 1;
  }
  return rows;
}
