use super::check;

#[test]
fn a_removed_export_is_followed_through_indexes_aliases_and_workspaces() {
    check(
        r##"
== core/package.json
{ "name": "@shop/core", "main": "dist/index.js" }
== core/src/index.ts
export * from './pay.js';
-export * from './order.js';
== core/src/order.ts
export function shut() {}
== core/src/pay.ts
-export function refund() {}
-export function hidden() {}
+function hidden() {}
-export interface Card {}
-function round() {}
-type Awaited<T> = T;
export const total: Awaited<number> =
  round(); // broken
== app/package.json
{ "dependencies": { "@shop/core": "workspace:*" } }
== app/tsconfig.json
{
  // Short names.
  "compilerOptions": { "paths": { "@core/*": ["../core/src/*"], } },
}
== app/main.tsx
import { refund as undo } from '@shop/core'; // broken
import { shut } from '@shop/core'; // broken
import type { Card } from '@core/pay'; // broken
import * as pay from '../core/src/pay';
pay.hidden(); // broken
const view = (pay) => <p>{pay.hidden()}</p>;
== published/package.json
{ "dependencies": { "@shop/core": "^1.0.0" }, "imports": { "#pay": "../core/src/pay.js" } }
== published/main.ts
import { refund } from '@shop/core';
import { hidden } from '#pay'; // broken
function (
"##,
    );
}

#[test]
fn a_moved_module_breaks_its_imports_but_a_converted_one_does_not() {
    check(
        "
== -pay.js
export function refund() {}
== +lib/pay.js
export function refund() {}
== -order.js
export function shut() { return 1; }
export function cancel() { return 2; }
== +order/index.ts
export function shut(): number { return 3; }
== main.js
import { refund } from './pay.js'; // broken
import { shut } from './order';
import { cancel } from './order'; // broken
try { require('./pay'); } catch {}
",
    );
}

#[test]
fn typescript_calls_must_fit() {
    check(
        "
== pay.ts
-export function charge(order: number, note?: string) {}
+export function charge(order: number) {}
-export function either(a: number) {}
+export function either(a: number, b: number): void;
+export function either(a: number): void;
+export function either(a: number, b?: number) {}
export interface Options {
-  retries: number;
}
export class Bank {
-  constructor() {}
+  constructor(private key: string) {}
-  send(amount: number) {}
+  send(amount: number, to: string) {}
-  shut() {}
  run() {
    this.shut(); // broken
    return function () { this.shut(); };
  }
}
== shop.ts
import { Bank, charge, either, type Options } from './pay';
charge(1, 'a'); // broken
charge(...both);
// @ts-expect-error
charge(1, 'a');
either(1);
new Bank().send(1, 'a'); // broken
class Shop extends Bank {
  constructor(private readonly bank: Bank | undefined) {
    super(); // broken
  }
  pay({ retries }: Options) { // broken
    this.bank?.send(1); // broken
  }
}
",
    );
}

#[test]
fn plain_javascript_fails_only_where_it_would_throw() {
    check(
        "
== pay.js
-function charge(order) {}
+function charge(order, card) {}
module.exports = {
  charge,
-  refund() {},
-  optional() {},
-  LIMIT: 1,
};
== bank.js
-exports.send = () => {};
exports.kept = 1;
== spread.js
module.exports = {
-  cancel() {},
+  ...require('elsewhere'),
};
== shop.js
const pay = require('./pay');
const { send } = require('./bank');
pay.charge(1); // doubt
pay.refund(); // broken
send(); // broken
pay.optional?.();
console.log(pay.LIMIT); // doubt
require('./spread').cancel(); // doubt
",
    );
}

#[test]
fn a_name_that_may_be_global_is_a_doubt() {
    check(
        "
== page.js
-function refund() {}
refund(); // doubt
== view.ts
-import { ref } from 'framework';
-function track() {}
export const count = ref(0); // doubt
track(); // doubt
== +globals.d.ts
declare global { function track(): void }
",
    );
}
