/** Plays the rondos of docs/guides/bugs-between-calls.md on users, restarts and services. */
import { fixture } from "../support/ocarina.ts";
import { testPlantedBugs } from "./planted_bugs.ts";

testPlantedBugs("on the TypeScript SDK", () => Promise.resolve(fixture("sessions/notes.ts")));
