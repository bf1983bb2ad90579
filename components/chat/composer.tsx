"use client";

import { ImagePlus, X } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, startTransition, useRef, useState } from "react";
import { sendToChat } from "#app/(dashboard)/actions.ts";
import { messageOf } from "#core/errors.ts";
import { IMAGE_TYPES } from "#core/images.ts";
import type { ResultOf } from "#server/runtime.ts";
import { ActionForm, useForm } from "../form/form.tsx";
import { MessageBox, MessageInput, SendButton } from "../form/message-box.tsx";
import { OutcomeNotice, Secret } from "../form/outcome.tsx";
import type { FormState } from "../form/state.ts";
import { Thumbnail } from "../run/attachments.tsx";
import { Button } from "../ui/button.tsx";
import { BARE_SELECT } from "../ui/input.tsx";
import { Notice } from "../ui/notice.tsx";
import { type PickedImage, readImages } from "./images.ts";
import { secretReply, sendMessage } from "./send.ts";
import { useCompletion } from "./use-completion.tsx";

interface ComposerProps {
  choices: ResultOf<"dashboard.choices">;
  thread?: string;
  /** Whether the thread already has a repo, which cannot be changed. */
  hasRepo?: boolean;
  /** Whether the thread has a live run. A message then steers that run, so the pickers are hidden. */
  live?: boolean;
}

function Picker({ label, options }: { label: string; options: string[] }): ReactNode {
  const name = label.toLowerCase();
  return (
    <select
      name={name}
      defaultValue={useForm().state.typed?.[name]}
      aria-label={label}
      className={`${BARE_SELECT} min-w-0 font-medium text-xs hover:bg-ink/5 has-[[value='']:checked]:text-muted`}
    >
      <option value="">{label}</option>
      {options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

export function Composer({ choices, thread, hasRepo, live }: ComposerProps): ReactNode {
  const router = useRouter();
  const [images, setImages] = useState<PickedImage[]>([]);
  const [attachError, setAttachError] = useState<string>();
  const files = useRef<HTMLInputElement>(null);
  const { list, inputProps } = useCompletion(choices.commands);

  function attach(selected: FileList | null): void {
    if (!selected?.length) return;
    setAttachError(undefined);
    readImages([...selected], images.length).then(
      (read) => setImages((last) => [...last, ...read]),
      (error) => setAttachError(messageOf(error)),
    );
  }

  async function send(_last: FormState, form: FormData): Promise<FormState> {
    const sent = await sendMessage(form, images);
    setAttachError(undefined);
    if ("error" in sent) return { error: sent.error.message, code: sent.error.code };
    setImages([]);
    if ("secret" in sent) return { secret: secretReply(sent.secret) };
    startTransition(() => (thread ? router.refresh() : router.push(`/chat/${sent.thread}`)));
    return {};
  }

  return (
    <ActionForm action={sendToChat} scripted={send} once values={{ thread }} className="grid grid-cols-1 gap-2">
      {attachError ? <Notice tone="bad">{attachError}</Notice> : <OutcomeNotice />}
      <Secret />
      <MessageBox>
        {list}
        {images.length > 0 && (
          <ul className="flex flex-wrap gap-2 px-3 pt-3">
            {images.map((image, index) => (
              <li key={index} className="relative">
                <Thumbnail src={image.url} name={image.name} />
                <Button
                  type="button"
                  size="icon"
                  aria-label={`Remove ${image.name}`}
                  onClick={() => setImages(images.toSpliced(index, 1))}
                  className="absolute -top-2 -right-2 size-6! rounded-full!"
                >
                  <X />
                </Button>
              </li>
            ))}
          </ul>
        )}
        <MessageInput
          aria-label="Message"
          placeholder={live ? "Steer the run…" : "Ask for something, or type / for a command"}
          autoFocus
          onPaste={({ clipboardData }) => clipboardData.types.includes("text/plain") || attach(clipboardData.files)}
          onDrop={(event) => {
            if (event.dataTransfer.files.length > 0) event.preventDefault();
            attach(event.dataTransfer.files);
          }}
          className={thread ? "" : "min-h-20"}
          {...inputProps}
        />
        <div className="flex items-center gap-0.5 px-2 pb-2">
          <input
            ref={files}
            type="file"
            accept={IMAGE_TYPES.join()}
            multiple
            hidden
            onChange={({ target }) => {
              attach(target.files);
              target.value = "";
            }}
          />
          <Button
            type="button"
            tone="quiet"
            size="icon"
            aria-label="Attach images"
            title="Attach images"
            onClick={() => files.current?.click()}
            className="noscript:hidden"
          >
            <ImagePlus />
          </Button>
          {!live && <Picker label="Agent" options={choices.agents} />}
          {!live && !hasRepo && <Picker label="Repo" options={choices.repos} />}
          {!live && <Picker label="Mode" options={choices.modes} />}
          <span className="grow" />
          <SendButton />
        </div>
      </MessageBox>
    </ActionForm>
  );
}
