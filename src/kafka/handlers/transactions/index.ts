import type { Handler } from "../../handler.ts";
import { initProducerId } from "./init-producer-id.ts";

export const transactionHandlers: Handler[] = [initProducerId];
