import { createContext } from "react";
import { shortener } from "./names";

/** Cuts a tensor's or a node's name, so that it still differs from the others of its pipeline. */
export const ShortNames = createContext({ short: shortener([]), title: shortener([]) });
