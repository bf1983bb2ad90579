import { Compass, LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { Avatar } from "../ui/avatar.tsx";
import { Button, ButtonLink } from "../ui/button.tsx";

export function Account({ name }: { name: string }): ReactNode {
  return (
    <div className="flex items-center gap-0.5">
      <p className="flex min-w-0 grow items-center gap-2 px-1.5 font-medium max-lg:hidden">
        <Avatar name={name} />
        <span className="truncate">{name}</span>
      </p>
      <ButtonLink href="/start" tone="quiet" size="icon" aria-label="Get started" title="Get started">
        <Compass />
      </ButtonLink>
      <form method="post" action="/api/auth/signout" className="flex">
        <Button tone="quiet" size="icon" aria-label="Sign out" title="Sign out">
          <LogOut />
        </Button>
      </form>
    </div>
  );
}
