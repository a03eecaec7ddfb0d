/** The page of a rondo's fields, from the descriptions that the parser and the editor schema read. */
import { ACTIONS, type Field, type Fields, RONDO, type Shape, STEP } from "../../src/language/fields.ts";
import { code, list, page, plain } from "./markdown.ts";

/** The fields that a value of this shape may have, or each of its items. */
function fieldsIn(shape: Shape): Fields | undefined {
  if (typeof shape === "string" || "choice" in shape) return undefined;
  if ("fields" in shape) return shape.fields;
  if ("either" in shape) return shape.either.map(fieldsIn).find(Boolean);
  return fieldsIn("list" in shape ? shape.list : shape.map);
}

const filterFields = (fields: Fields, keep: (name: string) => boolean): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([name]) => keep(name)));

const isAction = (name: string): boolean => ACTIONS.some((action) => action === name);

const SECTIONS: Record<string, Fields> = {
  "The file": RONDO,
  "A test": fieldsIn(RONDO.tests.shape)!,
  "Actions": filterFields(STEP, isAction),
  "Other fields of a step": filterFields(STEP, (name) => !isAction(name)),
  "Checks": fieldsIn(STEP.expect.shape)!,
  "A server": fieldsIn(RONDO.server.shape)!,
};

/** The page names the actions that take a field only where they are few. */
const MAX_NAMED_ACTIONS = 3;

function describe(name: string, { shape, doc, aliases = [], required, on }: Field): string {
  const remarks = [
    required && "required",
    typeof shape === "object" && "choice" in shape && shape.choice.map(code).join(", "),
    on && on.length <= MAX_NAMED_ACTIONS && `on ${on.map(code).join(", ")}`,
  ].filter(Boolean);
  const names = [name, ...aliases].map(code).join(" or ");
  return `${names}${remarks.length > 0 ? ` (${remarks.join("; ")})` : ""}: ${plain(doc)}`;
}

/** A field's own fields are listed below it, unless they have a section. `defaults` repeats a step's, so it only names them. */
function listFields(fields: Fields): string {
  return list(
    Object.entries(fields).map(([name, field]) => {
      const line = describe(name, field);
      const inner = fieldsIn(field.shape);
      if (!inner) return line;
      const title = Object.keys(SECTIONS).find((each) => SECTIONS[each] === inner);
      if (title) return `${line} [Fields](#${title.toLowerCase().replaceAll(" ", "-")}).`;
      if (field === RONDO.defaults) return `${line} It takes ${Object.keys(inner).map(code).join(", ")}.`;
      return `${line}\n${listFields(inner).replace(/^/gm, "  ")}`;
    }),
  );
}

export function fieldsPage(): string {
  return page("The fields of a rondo", [
    "Defaults are in parentheses. [The language](language.md) explains how the fields work together.",
    ...Object.entries(SECTIONS).flatMap(([title, fields]) => [`## ${title}`, listFields(fields)]),
  ]);
}
