import {
  AppWindow,
  Bot,
  Brain,
  ClipboardList,
  FilePen,
  FilePlus,
  FileText,
  FolderSearch,
  Forward,
  Globe,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestion,
  Paperclip,
  SquareTerminal,
  TextSearch,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";

const ICONS = new Map<string, LucideIcon>(
  Object.entries({
    bash: SquareTerminal,
    read: FileText,
    edit: FilePen,
    write: FilePlus,
    find: FolderSearch,
    grep: TextSearch,
    browser: AppWindow,
    preview: AppWindow,
    share_file: Paperclip,
    subagent: Bot,
    ask_user: MessageCircleQuestion,
    submit_plan: ClipboardList,
    hand_over: Forward,
    update_checklist: ListChecks,
    memory_recall: Brain,
    memory_remember: Brain,
    web_fetch: Globe,
  }),
);

export function ToolName({ tool }: { tool: string }): ReactNode {
  const Icon = ICONS.get(tool) ?? Wrench;
  return (
    <span className="flex max-w-[45%] shrink-0 items-center gap-2 font-medium">
      <Icon className="text-muted" />
      <span className="truncate">{tool}</span>
    </span>
  );
}
