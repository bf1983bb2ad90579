import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { approve, runCommand } from "#app/(dashboard)/actions.ts";
import { questionOf, type WaitKind } from "#core/waiting.ts";
import { ButtonsForm } from "../form/buttons.tsx";
import { TextControl } from "../form/controls.tsx";
import { RowActions } from "../list/row-actions.tsx";
import { Button } from "../ui/button.tsx";
import { AnswerForm } from "./answer-form.tsx";

const TYPED = "min-w-56 grow flex-nowrap items-start!";
const FIELD = "w-32 grow text-xs *:[input]:h-7";

function QuestionForms({ id, input }: { id: string; input: unknown }): ReactNode {
  const { options } = questionOf(input);
  const values = { command: "approvals.answer", id };
  return (
    <>
      {options.length > 0 && (
        <ButtonsForm action={runCommand} values={values} className="max-w-full">
          {[...new Set(options)].map((option) => (
            <Button key={option} size="small" name="text" value={option} className="h-auto! min-h-7 max-w-full py-1">
              <span className="wrap-anywhere whitespace-normal text-left">{option}</span>
            </Button>
          ))}
        </ButtonsForm>
      )}
      <ButtonsForm action={runCommand} values={values} marked className={TYPED}>
        <TextControl
          name="text"
          label="Your answer"
          hideLabel
          required
          placeholder={options.length > 0 ? "Something else…" : "Your answer…"}
          className={FIELD}
        />
        <Button size="small" tone={options.length > 0 ? undefined : "primary"}>
          Answer
        </Button>
      </ButtonsForm>
    </>
  );
}

function PlanForms({ id }: { id: string }): ReactNode {
  return (
    <>
      <ButtonsForm action={approve} values={{ id }}>
        <Button tone="primary" size="small">
          <Check />
          Approve the plan
        </Button>
      </ButtonsForm>
      <ButtonsForm action={runCommand} values={{ command: "approvals.deny", id }} marked className={TYPED}>
        <TextControl
          name="reason"
          label="Comments on the plan"
          hideLabel
          placeholder="What should change?"
          className={FIELD}
        />
        <Button size="small">Send back</Button>
      </ButtonsForm>
    </>
  );
}

interface Props {
  id: string;
  kind: WaitKind;
  input: unknown;
  canAnswer: boolean;
}

/** The controls that answer a question or decide on a plan. */
export function ReplyForm({ id, kind, input, canAnswer }: Props): ReactNode {
  if (!canAnswer) return <AnswerForm id={id} canAnswer={false} />;
  return (
    <RowActions align="start" className="flex flex-wrap items-start gap-x-6 gap-y-2">
      {kind === "plan" ? <PlanForms id={id} /> : <QuestionForms id={id} input={input} />}
    </RowActions>
  );
}
