import { redirect } from "next/navigation";
import { call } from "#app/_server/call.ts";

export default async function HomePage(): Promise<never> {
  redirect((await call("dashboard.setup", {})).asked ? "/runs" : "/start");
}
