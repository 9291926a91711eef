// The built-in examples. All except `defaultExample` are corpus files.

import adcPoll from "../../../corpus/beyond/adc_register_poll.c?raw";
import heater from "../../../corpus/beyond/heater_float_hysteresis.c?raw";
import nvmLimit from "../../../corpus/beyond/nvm_limit_out_parameter.c?raw";
import contactorSequencer from "../../../corpus/plain/contactor_sequencer.c?raw";
import thermalDerating from "../../../corpus/plain/thermal_derating.c?raw";
import charger from "../../examples/charger.c?raw";
import { openWorkspace } from "./workspace.ts";

export interface Example {
  title: string;
  summary: string;
  path: string;
  text: string;
}

export const defaultExample: Example = {
  title: "Battery charger",
  summary: "Three decisions, and a boundary that no input can reach.",
  path: "charger.c",
  text: charger,
};

export const examples: Example[] = [
  defaultExample,
  {
    title: "Thermal derating",
    summary: "Nested decisions, arithmetic and two latches at file scope.",
    path: "thermal_derating.c",
    text: stripHeaderComment(thermalDerating),
  },
  {
    title: "Contactor sequencer",
    summary: "A state machine over an enum.",
    path: "contactor_sequencer.c",
    text: stripHeaderComment(contactorSequencer),
  },
  {
    title: "Heater with hysteresis",
    summary: "Floating-point boundaries are neighbouring values.",
    path: "heater.c",
    text: stripHeaderComment(heater),
  },
  {
    title: "Polling a register",
    summary: "Each read of a volatile object is an input.",
    path: "adc_poll.c",
    text: stripHeaderComment(adcPoll),
  },
  {
    title: "Limit from memory",
    summary: "A function with no body becomes a stub.",
    path: "nvm_limit.c",
    text: stripHeaderComment(nvmLimit),
  },
];

export function openExample({ title, path, text }: Example): void {
  openWorkspace({ name: title, files: [{ path, text }] });
}

/** Removes the header comment from the corpus file `source`, because it may reveal the expected results. */
function stripHeaderComment(source: string): string {
  return source.slice(source.indexOf("#include"));
}
