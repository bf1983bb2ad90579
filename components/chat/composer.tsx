"use client";

import { ImagePlus, X } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, type SubmitEvent, useRef, useState, useTransition } from "react";
import { messageOf } from "#core/errors.ts";
import type { Text } from "#core/text.ts";
import type { ResultOf } from "#server/runtime.ts";
import { Thumbnail } from "../run/attachments.tsx";
import { HiddenFields } from "../ui/action-form.tsx";
import { Button } from "../ui/button.tsx";
import { BARE_SELECT } from "../ui/input.tsx";
import { MESSAGE_BOX, MessageInput, SendButton } from "../ui/message-box.tsx";
import { Notice } from "../ui/notice.tsx";
import { IMAGE_TYPES, type Picked, readImages } from "./images.ts";
import { Reply } from "./reply.tsx";
import { sendMessage } from "./send.ts";
import { useCompletion } from "./use-completion.tsx";

interface ComposerProps {
  choices: ResultOf<"dashboard.choices">;
  thread?: string;
  /** A thread keeps its repo. */
  hasRepo?: boolean;
  /** A message to a live run steers it, and chooses nothing. */
  live?: boolean;
}

function Picker({ label, options }: { label: string; options: string[] }): ReactNode {
  return (
    <select
      name={label.toLowerCase()}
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
  const [text, setText] = useState("");
  const [images, setImages] = useState<Picked[]>([]);
  const [{ error, secret }, setOutcome] = useState<{ error?: string; secret?: Text }>({});
  const [pending, startSending] = useTransition();
  const files = useRef<HTMLInputElement>(null);
  const { list, inputProps } = useCompletion(text, setText, choices.commands);
  const showError = (cause: unknown): void => setOutcome({ error: messageOf(cause) });

  function attach(given: FileList | null): void {
    if (given?.length)
      readImages([...given], images.length).then((read) => setImages((last) => [...last, ...read]), showError);
  }

  async function send(form: HTMLFormElement): Promise<void> {
    const sent = await sendMessage(form, images);
    setText("");
    setImages([]);
    setOutcome("secret" in sent ? sent : {});
    if ("thread" in sent) startSending(() => (thread ? router.refresh() : router.push(`/chat/${sent.thread}`)));
  }

  function onSubmit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = event.currentTarget;
    if (!pending) startSending(() => send(form).catch(showError));
  }

  return (
    <form method="post" onSubmit={onSubmit} className="space-y-2 noscript:hidden">
      {error && <Notice tone="bad">{error}</Notice>}
      {secret && (
        <Notice tone="warn" title="This answer is shown once, and is not stored.">
          <Reply text={secret} />
        </Notice>
      )}
      <HiddenFields values={{ thread }} />
      <div className={MESSAGE_BOX}>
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
          value={text}
          readOnly={pending}
          onChange={(event) => setText(event.target.value)}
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
          >
            <ImagePlus />
          </Button>
          {!live && <Picker label="Agent" options={choices.agents} />}
          {!live && !hasRepo && <Picker label="Repo" options={choices.repos} />}
          {!live && <Picker label="Mode" options={choices.modes} />}
          <span className="grow" />
          <SendButton disabled={pending} />
        </div>
      </div>
    </form>
  );
}
