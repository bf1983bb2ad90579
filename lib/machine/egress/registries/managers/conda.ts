import { join } from "node:path";
import { parse } from "yaml";
import { addressesIn, type Manager, pick, readFileOrEmpty } from "./manager.ts";

export const conda: Manager = ({ variables, home }) => {
  const files = ["/etc/conda/.condarc", join(home, ".condarc"), join(home, ".mambarc"), variables.CONDARC ?? ""];
  const settings = Object.assign({}, ...files.map((file) => parse(readFileOrEmpty(file))));
  const alias = variables.MAMBA_CHANNEL_ALIAS || variables.CONDA_CHANNEL_ALIAS || settings.channel_alias;
  const { channels, default_channels, custom_channels, mirrored_channels } = settings;
  return {
    env: pick({ CONDA_CHANNEL_ALIAS: alias, MAMBA_CHANNEL_ALIAS: alias }, /./),
    addresses: addressesIn(JSON.stringify([channels, default_channels, custom_channels, mirrored_channels])),
  };
};
