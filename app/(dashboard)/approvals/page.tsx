import { redirect } from "next/navigation";

export default function ApprovalsPage(): never {
  redirect("/inbox");
}
