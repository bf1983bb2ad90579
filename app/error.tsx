"use client";

import type { ReactNode } from "react";
import { Problem } from "#components/shell/problem.tsx";
import { Button } from "#components/ui/button.tsx";

export default function ErrorPage(): ReactNode {
  return (
    <Problem
      title="This page could not be shown"
      about="The server may be restarting. If it goes on, the server's log has the details."
    >
      <Button type="button" onClick={() => location.reload()}>
        Try again
      </Button>
    </Problem>
  );
}
