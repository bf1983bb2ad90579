import { call } from "#app/_server/call.ts";

export async function GET(): Promise<Response> {
  const headers = { "content-disposition": 'attachment; filename="memories.json"', "cache-control": "no-store" };
  return Response.json(await call("memory.export", {}), { headers });
}
