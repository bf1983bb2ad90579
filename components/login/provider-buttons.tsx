"use client";

import { signIn } from "next-auth/react";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";

export function ProviderButtons({ providers }: { providers: { id: string; name: string }[] }): ReactNode {
  return providers.map(({ id, name }) => (
    <Button
      key={id}
      type="button"
      className="h-9 w-full"
      onClick={() => signIn(id, { callbackUrl: new URLSearchParams(location.search).get("next") ?? "/" })}
    >
      Continue with {name}
    </Button>
  ));
}
