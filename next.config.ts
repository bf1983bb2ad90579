import type { NextConfig } from "next";

const config: NextConfig = {
  poweredByHeader: false,
  // `npm run check` runs tsc, so a user's first start need not wait for it.
  typescript: { ignoreBuildErrors: true },
  // Large enough for the longest request that a form can send.
  experimental: { serverActions: { bodySizeLimit: "2mb" } },
  turbopack: { root: process.cwd() },
};

export default config;
