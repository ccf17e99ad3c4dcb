/** About carts. */
@Injectable()
export abstract class Cart<T extends { id: string }> {
  private items: T[] = [];
  constructor(private readonly store: Store) {}
  add(item: T): void;
  add(items: T[]): void;
  // About add.
  @log() // why
  @retry(3)
  add(item: T | T[]): void {}
  abstract total(): number;
  onClick = <E,>(e: E): E => e;
}

export interface Store {
  size: number;
  get(id: string): Promise<Cart<any>>;
}
export type Id = string & { brand: "é" };
const enum Mode { Soft, Hard }
export function parse(text: string): Id;
export function parse(text: unknown) { return <Id>text; }
declare function gtag(): void;
namespace Shop.Tax {
  export const rate = 0.2;
}
