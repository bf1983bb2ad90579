import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };

test("an installation adds only programs for its platform, because the package ships all its other code", () => {
  expect(manifest.dependencies, "Add packages as devDependencies.").toBeUndefined();
  for (const [name, version] of Object.entries(manifest.optionalDependencies))
    expect(version, name).toEqual(
      name.startsWith("@img/") ? manifest.devDependencies.sharp : expect.stringMatching(/^\d+\.\d+\.\d+$/),
    );
});
