"use client";

import { Bell } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Button } from "../ui/button.tsx";

/** Asks for the browser's permission to notify. Browsers offer that only on a secure address. */
export function NotifyButton(): ReactNode {
  const [permission, setPermission] = useState<NotificationPermission>();
  useEffect(() => setPermission(isSecureContext ? globalThis.Notification?.permission : undefined), []);
  if (permission === "default")
    return (
      <Button size="small" type="button" onClick={() => Notification.requestPermission().then(setPermission)}>
        <Bell />
        Notify me in this browser
      </Button>
    );
  const state = permission === "granted" ? "on in" : "blocked by";
  return permission && <p className="text-muted text-xs">Notifications are {state} this browser.</p>;
}
