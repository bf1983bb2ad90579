import type { NextConfig } from "next";

const config: NextConfig = {
  poweredByHeader: false,
  // `npm run check` runs tsc, so a user's first start need not wait for it.
  typescript: { ignoreBuildErrors: true },
  experimental: {
    // Large enough for the longest request that a form can send.
    serverActions: { bodySizeLimit: "2mb" },
    // Each page is loaded when it is first opened. Loading them all would take a third of the server's start.
    preloadEntriesOnStart: false,
  },
  turbopack: { root: process.cwd() },
};

export default config;
