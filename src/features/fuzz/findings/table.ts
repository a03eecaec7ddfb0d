/** Every detector. The kinds that they report are in `../kinds.ts`. */
import type { CreateDetector } from "../detector.ts";
import { cancellation } from "./timing/cancellation.ts";
import { content } from "./replies/content.ts";
import { dryRuns } from "./writes/dry_runs.ts";
import { errors } from "./replies/errors.ts";
import { ignoredArguments } from "./reads/ignored_arguments.ts";
import { lifeCycle } from "./writes/life_cycle.ts";
import { lostCalls } from "./replies/lost_calls.ts";
import { notifications } from "./timing/notifications.ts";
import { paging } from "./reads/paging.ts";
import { plainCalls } from "./replies/plain_calls.ts";
import { races } from "./timing/races.ts";
import { refusals } from "./replies/refusals.ts";
import { sharedSettings } from "./timing/shared_settings.ts";
import { sideEffects } from "./writes/side_effects.ts";
import { sorting } from "./reads/sorting.ts";
import { staleViews } from "./writes/stale_views.ts";
import { totals } from "./reads/totals.ts";
import { unknownIds } from "./writes/unknown_ids.ts";
import { validation } from "./replies/validation.ts";
import { writtenFields } from "./writes/written_fields.ts";
import { writtenTexts } from "./writes/written_texts.ts";

export const DETECTORS: CreateDetector[] = [
  lostCalls,
  content,
  errors,
  validation,
  refusals,
  writtenFields,
  writtenTexts,
  staleViews,
  lifeCycle,
  sideEffects,
  paging,
  ignoredArguments,
  sorting,
  plainCalls,
  notifications,
  races,
  cancellation,
  sharedSettings,
  totals,
  dryRuns,
  unknownIds,
];
