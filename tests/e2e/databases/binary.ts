/** The program that the lane tests. */
import { OCARINA } from "../../support/ocarina.ts";

/** The command line of Ocarina. */
export function installedOcarina() {
  return Promise.resolve(OCARINA);
}
