import type { Item } from "./item";
import legacy = require("./legacy");
export * as money from "./money";

export interface Priced<T> extends Named, shop.Listed<T> {
  price: Amount;
  discount(rate: number): Amount;
}
export type Options = { retry: number } & Extra;
export enum State { Open, Paid = 2 }
namespace Tax {
  export const RATE = 0.2;
}

@Injectable()
export abstract class Cart extends Base<Item> implements Priced<Item> {
  private items: Item[] = [];
  constructor(private readonly store: Store, options?: Options) {
    super(options);
  }
  @Logged
  async total(format: (value: number) => string): Promise<Amount> {
    return format(await sum<Item>(this.store!.items, State.Paid));
  }
  abstract clear(): void;
}
export default function (input: { size: number }) {}
