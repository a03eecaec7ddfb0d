/**
 * Runs a compiled expression. The library evaluates all of it but the macros: it sees each macro as a variable, and
 * reading that variable runs the macro's loop here.
 *
 * A loop pauses by throwing, which unwinds the whole evaluation. To go on, the expression is evaluated again from its
 * top. That is exact, since CEL has no side effects, and quick, since each loop keeps its place and its result.
 */
import { type CelError, celError, type CelValue, isCelError, isCelList, isCelMap } from "@bufbuild/cel";
import type { CelList, CelMap, CelResult } from "@bufbuild/cel";
import { functionError } from "./errors.ts";
import { type GuardLog, setGuardLog } from "./guard_log.ts";
import type { KeptItem, MacroType } from "./macros.ts";
import { describeType } from "./values.ts";
import { warnIfWrapped } from "./wrapped.ts";

/** A part of an expression that the library has planned. It reads its variables from the {@link runningMachine}. */
export type Program = () => CelResult;

export interface Macro {
  name: string;
  type: MacroType;
  variables: readonly string[];
  range: Program;
  test?: Program;
  value?: Program;
}

/** Where a program runs: at the top of the expression, or for one item of a macro. */
export interface Frame {
  parent?: Frame;
  /** The macro's variables, and their values for this item. */
  names: readonly string[];
  values: readonly CelValue[];
  /** The item's index or key. */
  key: CelValue;
  /** The macros that have begun in this frame. */
  loops?: Map<Macro, Loop>;
}

/** A macro that has begun. It has a `result` once it has ended. */
export interface Loop {
  range: CelList | CelMap;
  /** The keys, where the range is a map. */
  keys?: CelValue[];
  position: number;
  /** The item at `position`, while its evaluation is unfinished. */
  current?: Frame;
  kept: KeptItem[];
  /** The item that stopped the macro, or else the first that failed. */
  decisive?: Frame;
  firstError?: CelError;
  result?: CelResult;
}

/** The library gives back a `CelError` that is thrown through it, so this one is known by its identity. */
export const PAUSED: CelError = celError("the evaluation was paused");

let running: Machine | undefined;

export const runningMachine = (): Machine => running!;

function frameForItem({ range, keys, position }: Loop, { variables }: Macro, parent: Frame): Frame {
  const key = keys ? keys[position] : BigInt(position);
  const item = isCelList(range) ? range.get(position)! : range.get(key as string)!;
  const values = variables.length === 2 ? [key, item] : [keys ? key : item];
  return { parent, names: variables, values, key, loops: undefined };
}

/** One pass over an expression, with one log for its guards. */
export class Machine {
  readonly top: Frame = { parent: undefined, names: [], values: [], key: null, loops: undefined };
  /** What `now()` gives. It must not change when a paused evaluation is repeated. */
  nowMs?: number;
  #frame = this.top;

  /** `shouldPause` is asked after each item of a macro. */
  constructor(
    readonly log: GuardLog,
    private readonly readVariable: (name: string) => CelValue | undefined,
    private readonly shouldPause: () => boolean,
  ) {}

  /** Gives the program's result in a frame, or {@link PAUSED}. */
  run(program: Program, frame: Frame): CelResult {
    running = this;
    setGuardLog(this.log);
    this.#frame = frame;
    try {
      return program();
    } finally {
      // A large reply must not stay alive through this.
      running = undefined;
    }
  }

  /** The value of a name: the variable of the nearest macro that has it, or else the rondo's. */
  read(name: string): CelValue | undefined {
    for (let frame: Frame | undefined = this.#frame; frame; frame = frame.parent) {
      const index = frame.names.indexOf(name);
      if (index >= 0) return frame.values[index];
    }
    return this.readVariable(name);
  }

  /** Begins a macro, goes on with it, or gives the result that it has. */
  runMacro(macro: Macro): CelResult {
    const frame = this.#frame;
    let loop = frame.loops?.get(macro);
    if (!loop) {
      const range = this.#evaluate(macro.range, frame);
      if (isCelError(range)) return range;
      if (!isCelList(range) && !isCelMap(range)) {
        return celError(functionError(`${macro.name}() takes a list or a map, not ${describeType(range)}`));
      }
      warnIfWrapped(range, `${macro.name}()`);
      loop = { range, keys: isCelMap(range) ? [...range.keys()] : undefined, position: 0, kept: [] };
      (frame.loops ??= new Map()).set(macro, loop);
    }
    if (loop.result === undefined) loop.result = this.#runLoop(loop, macro, frame);
    return loop.result;
  }

  #evaluate(program: Program, frame: Frame): CelResult {
    const outer = this.#frame;
    this.#frame = frame;
    const result = program();
    this.#frame = outer;
    if (result === PAUSED) throw PAUSED;
    return result;
  }

  #runLoop(loop: Loop, macro: Macro, frame: Frame): CelResult {
    const size = loop.keys?.length ?? loop.range.size;
    while (loop.position < size) {
      const item = loop.current ??= frameForItem(loop, macro, frame);
      const result = this.#visitItem(item, loop, macro);
      if (result !== undefined) {
        loop.decisive = item;
        return result;
      }
      loop.current = undefined;
      loop.position++;
      if (loop.position < size && this.shouldPause()) throw PAUSED;
    }
    try {
      return loop.firstError ?? macro.type.finish(loop.kept);
    } catch (error) {
      return celError(error);
    }
  }

  /** Gives the macro's result, if this item decides it. */
  #visitItem(item: Frame, loop: Loop, macro: Macro): CelResult | undefined {
    const { stopsAt } = macro.type;
    const passes = this.#test(item, macro);
    if (stopsAt !== undefined) {
      if (isCelError(passes) && !loop.firstError) {
        loop.firstError = passes;
        loop.decisive = item;
      }
      return passes === stopsAt ? passes : undefined;
    }
    if (isCelError(passes)) return passes;
    if (!passes) return undefined;
    const value = macro.value ? this.#evaluate(macro.value, item) : item.values[0];
    if (isCelError(value)) return value;
    loop.kept.push({ key: item.key, value, item: item.values[0] });
  }

  #test(item: Frame, { name, test }: Macro): boolean | CelError {
    const passes = test ? this.#evaluate(test, item) : true;
    if (typeof passes === "boolean" || isCelError(passes)) return passes;
    return celError(functionError(`${name}() needs true or false for each item, not ${describeType(passes)}`));
  }
}
