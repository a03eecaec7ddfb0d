/** Every check, in the order in which they run. */
import type { ConformanceCheck } from "./check.ts";
import { AUTHORIZATION } from "./checks/authorization.ts";
import { EVERY_RESPONSE, HTTP } from "./checks/http.ts";
import { HTTP_HEADERS } from "./checks/http_headers.ts";
import { HTTP_ORIGIN } from "./checks/http_origin.ts";
import { JSON_RPC } from "./checks/json_rpc.ts";
import { DISCOVER_REFUSAL, EVERY_RESULT, NEGOTIATION, OPENING, STATELESS_NEGOTIATION } from "./checks/lifecycle.ts";
import { CACHE_HINTS, LISTING, PAGING, STATELESS_LISTING } from "./checks/lists.ts";
import { LOG_LEVELS, LOG_MESSAGES } from "./checks/logging.ts";
import { MESSAGES } from "./checks/messages.ts";
import { NOTIFICATIONS, PROGRESS } from "./checks/notifications.ts";
import { PORTABILITY } from "./checks/portability.ts";
import { PROMPTS } from "./checks/prompts.ts";
import { RESOURCES } from "./checks/resources.ts";
import { SHUTDOWN } from "./checks/shutdown.ts";
import { TASKS } from "./checks/tasks.ts";
import { TOOLS } from "./checks/tools.ts";

/** The checks under the headings of the docs. "Every message" reads what the earlier groups received. */
export const GROUPS: Record<string, ConformanceCheck[]> = {
  "Opening": OPENING,
  "Lists": [...LISTING, ...PAGING],
  "JSON-RPC": JSON_RPC,
  "Log levels": LOG_LEVELS,
  "Tools": TOOLS,
  "Tasks": TASKS,
  "Portability": PORTABILITY,
  "Resources and subscriptions": RESOURCES,
  "Prompts and completion": PROMPTS,
  "HTTP": [...HTTP, ...HTTP_ORIGIN, ...HTTP_HEADERS],
  "Authorization": AUTHORIZATION,
  "Negotiation": [NEGOTIATION, ...STATELESS_NEGOTIATION, STATELESS_LISTING],
  "Every message": [MESSAGES, PROGRESS, EVERY_RESULT, CACHE_HINTS, LOG_MESSAGES, NOTIFICATIONS, EVERY_RESPONSE].flat(),
  "Ending": [SHUTDOWN, DISCOVER_REFUSAL],
};

export const CHECKS = Object.values(GROUPS).flat();
