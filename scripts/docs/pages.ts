import { commandsPage } from "./commands.ts";
import { fieldsPage } from "./fields.ts";
import { rulesPage } from "./rules.ts";

/** What makes each generated page, by its path in the repository. */
export const GENERATED_PAGES: Record<string, () => string | Promise<string>> = {
  "docs/reference/commands.md": commandsPage,
  "docs/reference/fields.md": fieldsPage,
  "docs/reference/rules.md": rulesPage,
};
