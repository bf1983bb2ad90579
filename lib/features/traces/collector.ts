import { AppError } from "#core/errors.ts";
import type { Config } from "#platform/config/load.ts";

type Variables = Config["variables"];

export interface Collector {
  url: string;
  protocol: "http/protobuf" | "http/json";
  /** As `name=value,name=value`. */
  headers: string | undefined;
}

const setting = (variables: Variables, name: string): string | undefined =>
  variables[`OTEL_EXPORTER_OTLP_TRACES_${name}`]?.trim() || variables[`OTEL_EXPORTER_OTLP_${name}`]?.trim();

export function isTracing(variables: Variables): boolean {
  const isDisabled = variables.OTEL_SDK_DISABLED?.toLowerCase() === "true" || variables.OTEL_TRACES_EXPORTER === "none";
  return !isDisabled && Boolean(setting(variables, "ENDPOINT"));
}

/** Reads OpenTelemetry's standard variables. The SDK would read them itself, but it cannot see `.env.local`. */
export function readCollector(variables: Variables): Collector | undefined {
  if (!isTracing(variables)) return undefined;
  const url = URL.parse(setting(variables, "ENDPOINT") ?? "");
  if (!url || !/^https?:$/.test(url.protocol))
    throw new AppError("setup", "OTEL_EXPORTER_OTLP_ENDPOINT must be an address that starts with https:// or http://.");
  if (!variables.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT?.trim())
    url.pathname = url.pathname.replace(/(\/v1\/traces)?\/*$/, "/v1/traces");
  const protocol = setting(variables, "PROTOCOL") || "http/protobuf";
  if (protocol !== "http/protobuf" && protocol !== "http/json")
    throw new AppError("setup", `OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json, not "${protocol}".`);
  return { url: url.href, protocol, headers: setting(variables, "HEADERS") };
}
