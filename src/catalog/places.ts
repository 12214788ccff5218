import { relative, resolve } from "node:path";
import { ApiError } from "../base/api-error.ts";
import { normalLocation } from "../objects/location.ts";
import { below, holds, isFolder, overlap, realPlace } from "./paths.ts";
import type { CatalogRecords, Records, TablePlace } from "./records.ts";

export interface ServerPlaces {
  /** Where new managed tables go. Those that exist stay where they are. */
  readonly warehouse: string;
  readonly dataDir: string;
  /** Whether other brokers, with data folders of their own, may use the catalog. */
  readonly isShared?: boolean;
  readonly coldTier?: string | undefined;
}

export const clash = (problem: string): ApiError => new ApiError("LOCATION_OVERLAP", problem, "Choose another path.");

/** What lies where. A folder is known by its real path. */
export class Places {
  /** As a TablePlace has it. */
  readonly warehouse: string;
  readonly #records: CatalogRecords;
  readonly #realWarehouses = new Map<string, string>();
  /** A check of one path asks for the folder of every table. */
  readonly #folders = new WeakMap<TablePlace, string>();
  readonly #private = new Map<string, string>();

  /** The operator may put links in the server's own paths. They are followed once, here. */
  static async open(server: ServerPlaces, records: CatalogRecords): Promise<Places> {
    const real = async (place: string): Promise<string> => (await realPlace(place)) ?? place;
    const [dataDir, warehouse] = [resolve(server.dataDir), normalLocation(server.warehouse)];
    const movesWithData = !server.isShared && holds(dataDir, warehouse);
    const places = new Places(movesWithData ? `./${relative(dataDir, warehouse)}` : warehouse, records);
    const used = [...records.all("table"), ...records.all("remains")].flatMap(({ place }) => place.warehouse ?? []);
    for (const stored of new Set([places.warehouse, ...used])) {
      places.#realWarehouses.set(stored, await real(stored.startsWith("./") ? resolve(dataDir, stored) : stored));
    }
    places.#private.set("the server's data folder", await real(dataDir));
    if (server.coldTier) places.#private.set("the cold tier", await real(normalLocation(server.coldTier)));
    return places;
  }

  private constructor(warehouse: string, records: CatalogRecords) {
    this.warehouse = warehouse;
    this.#records = records;
  }

  of(place: TablePlace): string {
    if (place.warehouse === undefined) return place.path;
    const folder = this.#folders.get(place) ?? below(this.#real(place.warehouse), place.path);
    this.#folders.set(place, folder);
    return folder;
  }

  locationHolding(place: string): Records["external_location"] | undefined {
    return this.#records.all("external_location").find(({ url }) => holds(url, place));
  }

  /** The tables in a place, or the one around it. */
  tablesAt(place: string): Records["table"][] {
    return this.#records.all("table").filter((table) => overlap(this.of(table.place), place));
  }

  /** Where managed tables lie or will, as far as it overlaps a place. */
  managedAt(place: string): string[] {
    const records = this.#records;
    const tables = [...this.tablesAt(place).filter(({ isManaged }) => isManaged), ...records.all("remains")];
    return [
      this.#real(this.warehouse),
      ...[...records.all("catalog"), ...records.all("schema")].flatMap((root) => root.storage_location ?? []),
      ...tables.map((table) => this.of(table.place)),
    ].filter((managed) => overlap(managed, place));
  }

  /** The name of the server's own storage that a place overlaps. The warehouse may be within such storage. */
  privateAt(place: string, warehouse?: string): string | undefined {
    const root = warehouse === undefined ? undefined : this.#real(warehouse);
    const isAroundRoot = (area: string): boolean => root !== undefined && root !== area && holds(area, root);
    return [...this.#private].find(([, area]) => overlap(area, place) && !isAroundRoot(area))?.[0];
  }

  /** The name of what overlaps a place and is open to nobody by its path. */
  closedAt(place: string): string | undefined {
    return this.privateAt(place) ?? (this.managedAt(place).length > 0 ? "the storage of managed tables" : undefined);
  }

  /** Throws unless a new external table may have this place. */
  checkFree(place: string): void {
    const closed = this.closedAt(place);
    if (closed !== undefined) throw clash(`The path overlaps ${closed}.`);
    if (this.tablesAt(place).length > 0) throw clash("The path overlaps another table.");
    if (this.#records.all("external_location").some(({ url }) => url !== place && holds(place, url))) {
      throw clash("The path holds an external location.");
    }
  }

  #real(warehouse: string): string {
    // One that another broker has brought in since the start is taken as it is, and `checkUnmoved` refuses a link in it.
    return this.#realWarehouses.get(warehouse) ?? warehouse;
  }
}

/** Throws if a link has been put into a real path since it was stored. */
export async function checkUnmoved(place: string): Promise<void> {
  if (!isFolder(place) || (await realPlace(place)) === place) return;
  const problem = `The path ${place} now leads through a symbolic link, which the catalog does not follow.`;
  throw new ApiError("FAILED_PRECONDITION", problem, "Put the folder itself back there.");
}
