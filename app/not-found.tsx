import type { ReactNode } from "react";
import { Problem } from "#components/shell/problem.tsx";
import { ButtonLink } from "#components/ui/button.tsx";

export default function NotFound(): ReactNode {
  return (
    <Problem title="Not found" about="There is nothing at this address, or it is not yours to see.">
      <ButtonLink href="/runs">Go to the runs</ButtonLink>
    </Problem>
  );
}
