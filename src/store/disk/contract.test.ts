import { recordingLogger } from "../../../test/support/recording-logger.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { storeContract } from "../../../test/support/store-contract.ts";
import { openDiskStore } from "./open.ts";

const onFailure = (error) => {
  throw error;
};

for (const durability of ["strict", "relaxed"] as const) {
  storeContract(`disk, ${durability}`, () => {
    const folder = scratchFolder();
    const options = { durability, logger: recordingLogger(), onFailure, tuning: { maxOpenFiles: 4 } };
    return { open: () => openDiskStore(folder.path, options), remove: async () => folder.remove() };
  });
}
