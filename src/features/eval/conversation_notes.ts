/** A conversation as a reader follows it. */
import type { Note } from "../../base/errors.ts";
import { type Json, textOf } from "../../base/json.ts";
import type { Attempt, Call } from "./transcript.ts";

const note = (label: string, value: Json | undefined): Note => ({ label, text: textOf(value ?? null) });

function callNotes({ name, args, outcome, told }: Call): Note[] {
  return [note(`call of ${name}`, args), note(outcome === "ok" ? `result of ${name}` : `${outcome}: ${name}`, told)];
}

/** One note for each thing that was said, called or answered, in order. */
export function conversationNotes({ messages, calls, question }: Attempt): Note[] {
  const turns = messages.filter(({ role }) => role === "assistant").flatMap((message, index) => [
    note(`model's thinking, turn ${index + 1}`, message.reasoning_content ?? message.reasoning),
    note(`model, turn ${index + 1}`, message.content),
    ...calls.filter(({ turn }) => turn === index + 1).flatMap(callNotes),
  ]);
  return [
    note("system prompt", messages.at(0)?.content),
    note("question", question.text),
    ...turns,
    note("expected answer (not shown to the model)", question.answer.text),
  ].filter(({ text }) => text !== "");
}
