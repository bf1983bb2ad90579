import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isAppError } from "#core/errors.ts";
import { checkPush } from "./proxy.ts";
import { FLUSH, parsePush, pktLine, pushReport } from "./push-request.ts";

const options = { seed: 7, numRuns: 500 };
const OWN = "refs/heads/run/1";
const ZERO = "0".repeat(40);
const commit = fc.oneof(fc.stringMatching(/^[0-9a-f]{40}$/), fc.constant(ZERO));
const ref = fc.oneof(
  fc.constantFrom(OWN, `${OWN}0`, `${OWN}/x`, "refs/heads/main", "refs/tags/run/1"),
  fc.stringMatching(/^refs\/[!-~é]{1,40}$/),
);
const updates = fc.array(fc.record({ from: commit, to: commit, ref }, { noNullPrototype: true }), {
  minLength: 1,
  maxLength: 5,
});
const encode = (list) =>
  Buffer.from(
    list
      .map(({ from, to, ref }, index) =>
        pktLine(`${from} ${to} ${ref}${index === 0 ? "\0 report-status side-band-64k" : ""}\n`),
      )
      .join("") + FLUSH,
  );

function expectResultOrAppError(bytes) {
  let parsed;
  try {
    parsed = parsePush(bytes);
  } catch (error) {
    return expect(isAppError(error)).toBe(true);
  }
  expect(parsed?.length ?? 0).toBeLessThanOrEqual(bytes.length);
}

test("any bytes parse as a push, as incomplete, or as an AppError", async () => {
  await fc.assert(
    fc.property(fc.uint8Array(), (bytes) => void expectResultOrAppError(Buffer.from(bytes))),
    options,
  );
  const damaged = fc.tuple(updates, fc.nat(), fc.nat(255)).map(([list, at, byte]) => {
    const bytes = encode(list);
    bytes[at % bytes.length] = byte;
    return bytes;
  });
  await fc.assert(
    fc.property(damaged, (bytes) => void expectResultOrAppError(bytes)),
    options,
  );
});

test("a push reads back as it was written, whatever pack follows, and a truncated one is incomplete", async () => {
  const property = fc.property(updates, fc.uint8Array(), fc.nat(), (list, pack, cut) => {
    const bytes = encode(list);
    expect(parsePush(Buffer.concat([bytes, pack]))).toEqual({ updates: list, sideBand: true, length: bytes.length });
    expect(parsePush(bytes.subarray(0, cut % bytes.length))).toBeUndefined();
  });
  await fc.assert(property, options);
});

test("a push passes only if all of it moves the run's own branch", async () => {
  const property = fc.property(updates, (list) => {
    expect(checkPush(list, "run/1") === undefined).toBe(list.every(({ ref, to }) => ref === OWN && to !== ZERO));
    expect(checkPush(list, null)).toBe("This agent may not push.");
  });
  await fc.assert(property, options);
});

test("shallow lines are skipped, and a signed push or an endless one is refused", () => {
  const update = { from: ZERO, to: "a".repeat(40), ref: OWN };
  const shallow = pktLine(`shallow ${update.to}\n`);
  expect(parsePush(Buffer.concat([Buffer.from(shallow), encode([update])])).updates).toEqual([update]);
  expect(() => parsePush(Buffer.from(pktLine("push-cert\0")))).toThrow("not a push");
  expect(() => parsePush(Buffer.from(shallow.repeat(30_000)))).toThrow("not a push");
});

test("a refusal is one line for each ref", () => {
  expect(pushReport({ updates: [{ ref: OWN }], sideBand: false }, "no\nway")).toBe(
    `000eunpack ok\n001fng ${OWN} no way\n0000`,
  );
});
