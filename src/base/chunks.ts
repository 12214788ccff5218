export const sizeOfChunks = (chunks: readonly Buffer[]): number => chunks.reduce((sum, { length }) => sum + length, 0);
