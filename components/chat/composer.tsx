"use client";

import { ImagePlus, X } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, startTransition, useRef, useState } from "react";
import { sendToChat } from "#app/(dashboard)/actions.ts";
import { messageOf } from "#core/errors.ts";
import { IMAGE_TYPES } from "#core/images.ts";
import type { RunView } from "#engine/runs/view.ts";
import { ActionForm } from "../form/form.tsx";
import { MessageBox, MessageInput, SendButton } from "../form/message-box.tsx";
import { OutcomeNotice, Secret } from "../form/outcome.tsx";
import type { FormState } from "../form/state.ts";
import { Thumbnail } from "../run/attachments.tsx";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { type PickedImage, readImages } from "./images.ts";
import { type Choices, Pickers } from "./pickers.tsx";
import { secretReply, sendMessage } from "./send.ts";
import { useCompletion } from "./use-completion.tsx";

/** On a phone the menus scroll sideways, because wrapped they would cover a third of the thread. */
const MENU_ROW =
  "max-sm:mask-r-from-[calc(100%-1.5rem)] max-sm:relative max-sm:overflow-x-auto max-sm:pr-5 max-sm:*:shrink-0 sm:flex-wrap";

interface ComposerProps {
  choices: Choices;
  thread?: string;
  /** The thread's newest run. While it is live, a message steers it. */
  last?: RunView;
  autoFocus?: boolean;
}

export function Composer({ choices, thread, last, autoFocus = true }: ComposerProps): ReactNode {
  const live = last?.endedAt === null;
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
          placeholder={live ? "Steer the run…" : "Ask, or type / for a command"}
          autoFocus={autoFocus}
          onPaste={({ clipboardData }) => clipboardData.types.includes("text/plain") || attach(clipboardData.files)}
          onDrop={(event) => {
            if (event.dataTransfer.files.length > 0) event.preventDefault();
            attach(event.dataTransfer.files);
          }}
          className={thread ? "" : "min-h-20"}
          {...inputProps}
        />
        <div className="flex items-end gap-0.5 px-2 pb-2">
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
          <div className={`flex min-w-0 grow items-center gap-x-0.5 self-center ${live ? "flex-wrap" : MENU_ROW}`}>
            <Pickers key={last?.id} choices={choices} last={last} />
          </div>
          <SendButton />
        </div>
      </MessageBox>
    </ActionForm>
  );
}
